// Package checkpoint reads and writes the files that hold a table's whole state at one version.
//
// A Parquet checkpoint has a struct column for each kind of action, and an action a row:
//
//	protocol  metaData  add   remove
//	{…}       NULL      NULL  NULL
//	NULL      NULL      {…}   NULL
//
// One layout for each kind, in columns.go, maps its Go struct to its column in both directions.
//
// [Read] takes every form: one file or many, classic or V2, Parquet or JSON, with sidecars or without.
// [Encode] makes one Parquet file of a [State]. When to write one, and what to keep in it, is the caller's to decide.
package checkpoint
