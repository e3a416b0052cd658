// Package sqllogic runs scripts in the sqllogictest format, embedded and over the
// wire: the conformance corpus, and deltasql's own cases under cases/.
//
// A script is records separated by blank lines. SQLite's records work as they
// are, for the engine "postgresql", and these are added:
//
//	statement count 2            the statement reports two rows
//	statement error 42703 text   it fails with that SQLSTATE, and the text is in
//	                             "message at POSITION HINT: hint"
//	query rows [rowsort]         after ----, one line for each row, with PostgreSQL's
//	                             text of its values separated by |
//	query named [rowsort]        the same, below a line of the columns' names
//
// NULL is written NULL, and empty text (empty). ${DIR} in a statement is a scratch
// directory. Each script gets an empty warehouse.
//
// The cases under cases/postgres hold what a real server answers, and run against
// one when DELTASQL_TEST_POSTGRES is its connection string.
package sqllogic
