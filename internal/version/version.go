// Package version names this build.
package version

import "runtime"

// Number is the release. The linker sets it for a release build.
var Number = "0.1.0"

// Postgres is the release whose dialect and catalog the server follows.
const (
	Postgres       = "16.4"
	PostgresNumber = "160004"
)

// Server is the server_version that clients parse.
func Server() string { return Postgres + " (deltasql " + Number + ")" }

// Banner is what version() returns. Clients look for PostgreSQL's number in it.
func Banner() string {
	return "PostgreSQL " + Server() + " on " + runtime.GOARCH + "-" + runtime.GOOS + ", compiled by " + runtime.Version()
}
