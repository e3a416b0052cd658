// Package stats writes the statistics of data files, and says what those of any writer prove.
//
// An add action holds them as JSON, under physical names:
//
//	{"numRecords":3,"minValues":{"id":1},"maxValues":{"id":9},"nullCount":{"id":0}}
//
// A [Writer] makes that of a Parquet file's summary, for the columns that the table indexes.
//
// Writers cut strings, round timestamps and decimals, and leave out NaN. So a [BoundsParser] reads one
// column of many files into [Bounds] that are widened by as much as any writer loses. Only those are
// safe to prune by. A [Reader] shows the values as they were recorded, for people.
package stats
