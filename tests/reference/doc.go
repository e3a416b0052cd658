// Package reference keeps the documentation true. It holds only tests, and is not a supported API.
//
// Every fenced block of the README and the manual is accounted for by its language:
//
//	sql   runs here, in the page's order, on a server that has examples/sample.sql
//	go    is an excerpt of example_test.go, which runs
//	sh    runs in tests/interop/test_tutorial.py, with MinIO and psql
//	ebnf  is a grammar
//
// A block that cannot run says so in the line above it:
//
//	<!-- needs a Spark cluster; tested in tests/interop/test_spark_connect.py -->
//
// The comments under a statement are its notices, and then its rows, its tag, or
// "ERROR SQLSTATE: message". Rows may have column names, above a rule of hyphens. "…" stands
// for any part of a line or, alone, for any lines. A statement that returns rows must show them.
//
// docs/functions.md is kept equal to what the function registry says. To rewrite that page:
//
//	go test ./tests/reference -update
package reference
