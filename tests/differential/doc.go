// Package differential checks deltasql's answers against a real PostgreSQL server's,
// on seeded random queries. It holds only tests, and is not a supported API.
//
// The queries come from the grammar in testdata. Each line of it is a kind and one
// way to write that kind, in which {other} stands for any way to write another:
//
//	text   lower({text})
//	int!   {int} / {int}
//
// A kind marked ! may raise an error, or be inexact. It is used only as the outermost
// expression, so that both servers must fail or both succeed, in whatever order they
// evaluate. Columns belong to the table x; {y:int} is an int of the table y.
//
// The same seed varies the data, threads and batches of queries that must spill, and answer as they do in memory.
//
// The tests start a server of their own from the programs in DELTASQL_POSTGRES_BIN:
//
//	DELTASQL_POSTGRES_BIN=/usr/lib/postgresql/15/bin go test ./tests/differential -queries 50000 -seed 7
package differential
