package files

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

type writeOptions struct {
	format      format
	compression compression
	codec       parquet.Codec
	// encoding is nil for UTF-8.
	encoding          encoding.Encoding
	delimited         csv.EncoderOptions
	header            bool
	toFolder          bool
	overwrite, append bool
	// partitions and stored are the indexes of the columns that name folders,
	// and of those that go into files.
	partitions, stored []int
}

// parseWriteOptions reads the options of COPY TO. The name is empty for a client.
func parseWriteOptions(written []sql.Option, name string, fields []vector.Field) (*writeOptions, error) {
	if err := refuseContainer(name); err != nil {
		return nil, err
	}
	set := newOptionSet(written)
	given := set.format()
	o := &writeOptions{format: cmp.Or(given, formatText)}
	var partitionBy []string
	if name != "" {
		o.overwrite, o.append, partitionBy = set.flag("overwrite"), set.flag("append"), set.list("partition_by")
		o.toFolder = strings.HasSuffix(name, "/") || partitionBy != nil
		o.format = cmp.Or(given, formatOfExtension[extension(name)], defaultFormat(o.toFolder))
	}
	if o.format == formatParquet {
		o.codec = parsed(set, "compression", parquet.ParseCodec)
	} else if name != "" {
		o.compression = set.compression().of(name)
	}
	if o.format != formatParquet && o.format != formatBinary {
		o.encoding = parsed(set, "encoding", parseEncoding)
	}
	var forceQuote []string
	if o.format == formatCSV || o.format == formatText {
		// With FORMAT written, the default is PostgreSQL's.
		o.header = valueOr(set.optionalFlag("header"), given == "" && o.format == formatCSV)
		forceQuote = o.parseDelimitedOptions(set, name)
	}
	if err := set.finish(o.format); err != nil {
		return nil, err
	}
	if o.overwrite && o.append {
		return nil, sqlerr.New(sqlerr.SyntaxError, "OVERWRITE and APPEND cannot be used together")
	}
	err := o.divideColumns(fields, partitionBy)
	if err == nil {
		o.delimited.ForceQuote, err = selectColumns(pick(fields, o.stored), forceQuote)
	}
	return o, err
}

func (o *writeOptions) parseDelimitedOptions(set *optionSet, name string) (forceQuote []string) {
	syntax := csv.CopyText
	if o.format == formatCSV {
		syntax, forceQuote = csv.Files, set.list("force_quote")
		if name == "" {
			syntax = csv.CopyCSV
		}
	}
	dialect, hasDelimiter, _ := set.dialect(syntax)
	if !hasDelimiter && extension(name) == ".tsv" {
		dialect.Delimiter = '\t'
	}
	if o.format == formatCSV && dialect.Quote == 0 {
		set.refuse("writing CSV needs a quote")
	}
	if len(dialect.Nulls) > 1 {
		set.refuse("NULL is written in one spelling")
	}
	o.delimited = csv.EncoderOptions{Dialect: dialect, EscapeFormulas: set.flag("escape_formulas")}
	return forceQuote
}

func (o *writeOptions) divideColumns(fields []vector.Field, partitionBy []string) error {
	for _, name := range partitionBy {
		switch i := vector.FieldIndex(fields, name); {
		case i < 0:
			return sqlerr.New(sqlerr.UndefinedColumn, `PARTITION_BY names "%s", which is not among the columns copied`, name)
		case slices.Contains(o.partitions, i):
			return sqlerr.New(sqlerr.DuplicateColumn, `PARTITION_BY names "%s" twice`, name)
		case fields[i].Type.IsNested():
			return sqlerr.Unsupported("PARTITION_BY a column of type %s", fields[i].Type)
		default:
			o.partitions = append(o.partitions, i)
		}
	}
	if name, found := repeatedName(fields); found && (o.format == formatJSON || o.format == formatParquet) {
		return appearsTwice(name)
	}
	folders := indexNames(fieldNames(pick(fields, o.partitions)))
	for i, field := range fields {
		switch {
		case slices.Contains(o.partitions, i):
		case folders.find(field.Name) >= 0:
			// On reading, the file's column would hide the folder's.
			return appearsTwice(field.Name)
		default:
			o.stored = append(o.stored, i)
		}
	}
	if len(o.stored) == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "there is no column to write, beside those of PARTITION_BY")
	}
	return nil
}

func appearsTwice(column string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" appears twice`, column).WithHint("Give each column a name of its own with AS.")
}

// repeatedName finds a name that two fields share, at any depth.
func repeatedName(fields []vector.Field) (name string, found bool) {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		if seen[field.Name] {
			return field.Name, true
		}
		seen[field.Name] = true
		if inner, found := repeatedName(field.Type.Fields); found {
			return field.Name + "." + inner, true
		}
	}
	return "", false
}

// suffix ends the name of a file in a folder.
func (o *writeOptions) suffix() string {
	return "." + string(o.format) + map[compression]string{compressionGzip: ".gz", compressionZstd: ".zst"}[o.compression]
}
