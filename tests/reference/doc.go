// Package reference keeps the documentation true: it runs the SQL examples of the README
// and of every page, and keeps docs/functions.md equal to what the function registry
// says. It holds only tests, and is not a supported API. To rewrite that page:
//
//	go test ./tests/reference -update
package reference
