// Package transactions simulates servers, another engine and readers on one memory store, and checks
// what their clients were told.
//
// A seed chooses the tables, the transactions and the weather: delays, stalls, lost requests and replies,
// requests that land after their sender has died, and crashes. A sweep also crashes a server at each of its
// requests in turn.
//
// Every row holds a list of the transactions that wrote it, and every write appends to that list. So the
// last lists give the order of the writes, and each read shows which of them it saw. From that, check_test.go
// finds what was lost or should not have been seen, and order_test.go the anomalies that a level forbids.
//
//	go test ./tests/transactions -seeds 100000             more seeds, and more sweeps
//	go test ./tests/transactions -run Seeds -first 7 -seeds 1 -requests
//
// A seed fixes the workload, the clock, every request's fate and every UUID. It cannot fix how Go orders
// goroutines that are ready at one instant, a select's ready cases or a map's keys. TestSeedsReplay measures
// how seldom that matters. A failure prints its whole history, and -requests adds the store's side.
package transactions
