// Package parquet takes Parquet files to vectors and back.
//
//	"PAR1" | row group | row group | ... | indexes | footer | its length | "PAR1"
//	         a row group is one chunk per leaf column: [dictionary page] page page ...
//	         a page is: header | repetition levels | definition levels | values
//
// # Reading
//
// Open reads the footer, with arrow-go, into a File that may be shared and
// cached. File.Project matches the columns that a caller wants with those stored,
// and picks each leaf's conversion. A RowGroup of that Projection can be narrowed
// by its page index and fetched ahead in merged ranges. A Reader then decodes it
// one column and one run of rows at a time. Each column moves on its own, so a
// scan decodes its filter's columns first, and the others pass over the pages in
// which no row survived without decompressing them.
//
// A dictionary is converted once, and its pages come out as codes. Strings are
// views into page buffers, which are reused after the column's next read.
// File.Read does all of this for callers that want every row.
//
// A Cache keeps footers, and the page indexes and decompressed pages that lookups of a
// few rows have needed. No other read uses those pages.
//
// # Writing
//
// An Encoder shreds batches into levels and values, and compresses each page as
// it fills. A column is dictionary-encoded for as long as that pays. Finished row
// groups are appended to the Writer's file under a lock, so several goroutines
// can encode one file. Bounds are written for chunks and pages.
//
// A Patch copies a file of this writer's with other values in some rows. It encodes only
// the chunks in which a value differs, and moves the others with their bounds, indexes and filters.
package parquet
