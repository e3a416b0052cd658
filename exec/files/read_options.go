package files

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// usage is where options are written, which decides the ones allowed.
type usage uint8

const (
	inFunction usage = iota
	inCopyFromFile
	// inCopyFromClient guesses nothing, as PostgreSQL does not.
	inCopyFromClient
)

type readOptions struct {
	format      format
	usage       usage
	compression compression
	// encoding is nil for UTF-8.
	encoding    encoding.Encoding
	hints       csv.Hints
	conventions cell.Conventions
	skipErrors  bool
	// hive is nil to take the folders below the path alone.
	hive *bool
	// truncateNanoseconds allows Parquet's times to lose what microseconds cannot hold.
	truncateNanoseconds bool

	// These belong to table functions.
	filename, allText bool
	names             []string
	types             []vector.Field

	// These belong to COPY.
	byName                  *bool
	headerMustMatch         bool
	ignoreExtraColumns      bool
	forceNull, forceNotNull []string
}

func (env Env) parseReadOptions(set *optionSet, f format, u usage) (*readOptions, error) {
	o := &readOptions{format: f, usage: u}
	if u != inCopyFromClient {
		o.hive = set.optionalFlag("hive_partitioning")
	}
	if u == inFunction {
		o.filename = set.flag("filename")
		// Both always hold; Spark's and DuckDB's users write them by habit.
		set.alwaysOn("union_by_name")
		if f != formatParquet {
			o.allText = set.flag("all_text") || !valueOr(set.optionalFlag("inferschema"), true)
		}
		o.types = parsed(set, "types", env.parseTypes)
	} else {
		set.flag("freeze")
		o.ignoreExtraColumns = f != formatBinary && set.flag("ignore_extra_columns")
	}
	if f == formatParquet {
		o.truncateNanoseconds = set.flag("truncate_nanoseconds")
	} else {
		o.compression = set.compression()
	}
	if f != formatParquet && f != formatBinary {
		o.parseTextOptions(set)
	}
	if f == formatCSV || f == formatText {
		o.parseDelimitedOptions(set)
	}
	return o, set.finish(f)
}

func (s *optionSet) alwaysOn(name string) {
	if !valueOr(s.optionalFlag(name), true) && s.err == nil {
		s.err = sqlerr.Unsupported("turning %s off", name)
	}
}

func (o *readOptions) parseTextOptions(set *optionSet) {
	o.encoding = parsed(set, "encoding", parseEncoding)
	onError := set.choice("on_error", "stop", "skip", "ignore")
	o.skipErrors = onError == "skip" || onError == "ignore"
	o.conventions.DateOrder = parsed(set, "date_format", parseDateOrder)
}

func (o *readOptions) parseDelimitedOptions(set *optionSet) {
	syntax := csv.Files
	if o.format == formatText {
		syntax = csv.CopyText
	} else if o.usage == inCopyFromClient {
		syntax = csv.CopyCSV
	}
	_, hasQuote := set.unread["quote"]
	dialect, hasDelimiter, hasEscape := set.dialect(syntax)
	if syntax != csv.CopyText {
		dialect.Comment = valueOr(set.character("comment"), 0)
	}
	if c := dialect.Comment; c != 0 && (c == dialect.Delimiter || c == dialect.Quote) {
		set.refuse("the comment character must differ from the delimiter and the quote")
	}
	if header := set.unread["header"]; strings.EqualFold(header.Value(), "match") && o.usage != inFunction {
		o.headerMustMatch = true
		set.unread["header"] = sql.Option{Name: "header"}
	}
	o.hints = csv.Hints{Dialect: dialect, Header: set.optionalFlag("header")}
	if mark := set.choice("decimal_separator", ".", ","); mark != "" {
		o.conventions.DecimalMark = mark[0]
		o.conventions.Thousands = true
	}
	if o.usage == inFunction {
		o.names = set.list("names")
	} else {
		o.byName = set.optionalFlag("by_name")
	}
	if o.usage != inFunction && syntax != csv.CopyText {
		o.forceNull, o.forceNotNull = set.list("force_null"), set.list("force_not_null")
	}
	if o.forceNotNull != nil && len(dialect.Nulls) > 1 {
		set.refuse("FORCE_NOT_NULL needs a single spelling of NULL")
	}
	// Columns are matched by name only under a header.
	if valueOr(o.byName, false) && o.hints.Header == nil {
		o.hints.Header = new(true)
	} else if valueOr(o.byName, false) && !*o.hints.Header {
		set.refuse("BY_NAME needs a header")
	}
	if syntax != csv.Files {
		o.hints.Header = new(valueOr(o.hints.Header, false))
		return
	}
	o.hints.Skip, o.hints.Trim = set.count("skip"), set.optionalFlag("trim")
	o.hints.SkipEmptyRows, o.hints.Dialect.PadShortRows = set.optionalFlag("skip_empty_rows"), set.flag("null_padding")
	o.hints.GuessQuote = !hasQuote && !hasEscape
	if !hasDelimiter {
		o.hints.Dialect.Delimiter = 0
	}
	if !hasEscape {
		o.hints.Dialect.Escape = 0
	}
}

func parseDateOrder(pattern string) (cell.DateOrder, error) {
	order := cell.OrderOf(pattern)
	if order == cell.UnknownOrder {
		return order, sqlerr.New(sqlerr.InvalidParameterValue, "date_format %.60q gives no order of day, month and year", pattern).
			WithHint("Write 'DMY', 'MDY' or 'YMD', or a pattern such as 'DD/MM/YYYY'.")
	}
	return order, nil
}

func (env Env) parseTypes(list string) ([]vector.Field, error) {
	written, err := sql.ParseFields(list)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid types option: %v", err).
			WithHint(`Write types => 'id bigint, "Unit price" numeric(9,2)'.`)
	}
	fields := make([]vector.Field, len(written))
	for i, field := range written {
		if slices.ContainsFunc(fields[:i], func(f vector.Field) bool { return f.Name == field.Name }) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `the types option names "%s" twice`, field.Name)
		}
		fields[i].Name = field.Name
		if fields[i].Type, err = env.Type(field.Type); err != nil {
			return nil, sqlerr.New(sqlerr.From(err).Code, "invalid types option: %v", err)
		}
	}
	return fields, nil
}

// declaredType returns the type that the options give one of some columns, or nil.
func (o *readOptions) declaredType(name string, among []string) *vector.Type {
	i := slices.IndexFunc(o.types, func(f vector.Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(o.types, func(f vector.Field) bool { return strings.EqualFold(f.Name, name) && !slices.Contains(among, f.Name) })
	}
	if i >= 0 {
		return o.types[i].Type
	}
	if o.allText {
		return vector.StringType
	}
	return nil
}

// selectColumns marks the fields that an option's list of names, or *, chooses.
func selectColumns(fields []vector.Field, names []string) ([]bool, error) {
	if names == nil {
		return nil, nil
	}
	chosen := slices.Repeat([]bool{slices.Contains(names, "*")}, len(fields))
	for _, name := range names {
		if i := vector.FieldIndex(fields, name); i >= 0 {
			chosen[i] = true
		} else if name != "*" {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" is not among those copied`, name)
		}
	}
	return chosen, nil
}
