// Package delta reads and writes the transaction log of a Delta Lake table. It
// knows no SQL, and is not a supported API.
//
// A [Table] is a location and a store. It yields a [Snapshot]: the frozen state
// at one version, made by replaying commits over a checkpoint.
//
// A snapshot's [Files] offer partition values and statistics as typed columns,
// parsed when first asked for and already widened so that pruning by them is safe
// whoever wrote them. A [Cache] shares snapshots: a refresh lists the log from the
// cached commit, which costs one request, and reads only what follows it.
//
// A writer collects [action.Actions], sees their effect with [Snapshot.With], and passes
// them to [Snapshot.PutNext], which takes the next version through a [commit.Committer].
// One that is overtaken finds the winners with [Snapshot.CatchUp], and holds them to what it
// read with [Transaction.Check]. A [Fence] and a [Stamp] are what a log holds of package txn's protocol.
//
// The formats are in the sub-packages, which know neither Table nor Snapshot.
// Each imports only those below it:
//
//	checkpoint  the whole state as Parquet
//	logfile     the log's folder: names, listings, JSON files
//	stats       writing statistics, and what they prove
//	action      adds, removes and the other lines of a commit
//	tabledef    metadata, properties, protocol and features
//	schema      types, fields, column mapping and widening
//	dv          the bytes of deletion vectors
//	commit      who gets a version
package delta
