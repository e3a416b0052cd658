// Package delta reads and writes the transaction log of a Delta Lake table. It
// knows no SQL, and is not a supported API.
//
// A [Table] is a location and a store. It yields a [Snapshot]: the frozen state
// at one version, made by replaying commits over a checkpoint.
//
//	_delta_log/
//	  00000000000000000010.checkpoint.parquet   the state at version 10
//	  00000000000000000011.json                 one commit: an action a line
//	  _last_checkpoint                          a hint at where to start listing
//
// A snapshot's [Files] offer partition values and statistics as typed columns,
// parsed when first asked for and already widened so that pruning by them is safe
// whoever wrote them. A [Cache] shares snapshots: a refresh lists the log from the
// cached commit, which costs one request, and reads only what follows it.
//
// A writer collects [Actions], sees their effect with [Snapshot.With], and passes
// them to [Snapshot.Commit] with what it read. Commit takes the next version by
// put-if-absent, and rebases over other writers unless they conflict.
//
// One table, features, decides what is read and written. The rest is refused by name.
package delta
