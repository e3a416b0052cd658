// Package names races CREATE, DROP, RENAME, UNDROP, INSERT and SELECT on a few names through two
// servers, which are slowed and killed, and then checks what the clients were told.
//
// Every table has a column whose default is a number of its own, so an INSERT's RETURNING says
// which table took the row. The servers are engines in this process, on a clock that skips the
// waits, or real programs if DELTASQL_TEST_PROGRAM names one. -seeds lengthens the run.
package names
