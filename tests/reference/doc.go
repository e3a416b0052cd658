// Package reference keeps docs/functions.md equal to what the function registry
// says. It holds only tests, and is not a supported API. To rewrite the page:
//
//	go test ./tests/reference -update
package reference
