// Package logfile names, lists and reads the files of a Delta log. It builds no table state of them.
//
//	_delta_log/
//	  00000000000000000010.checkpoint.parquet                    the state at version 10
//	  00000000000000000011.json                                  one commit: an action a line
//	  00000000000000000011.crc                                   the totals that it must lead to
//	  00000000000000000011.00000000000000000013.compacted.json   three commits as one
//	  _last_checkpoint                                           a hint at where to start listing
//
// A [Log] is such a folder in a store. [Log.List] sorts a stretch of it into a [Listing], which knows
// the fewest files that lead from one version to the last. [Log.Read] gives the [Content] of a JSON
// file, and tells one that is damaged or cut short from a transfer that broke off.
package logfile
