package stats

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/scalar"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	defaultIndexedColumns = 32
	stringBoundLength     = 32

	// tagBoundsCoverNaN marks a file whose floating-point columns hold no NaN if they have a maximum.
	// Nothing else tells it from the files of writers that leave NaN out of their bounds.
	tagBoundsCoverNaN = "deltasql.boundsCoverNaN"
)

// Table is what decides which statistics a table's files get.
type Table struct {
	Schema schema.Schema
	// DataColumns are the columns whose values are in the files.
	DataColumns schema.Schema
	Mapping     schema.ColumnMapping
	ClusterBy   [][]string
	KeyColumns  []string
	Properties  tabledef.Properties
	Protocol    tabledef.Protocol
}

// Writer records statistics for the columns that a table indexes.
type Writer struct {
	columns schema.Schema
	mapping schema.ColumnMapping
	indexed map[string]bool
	tight   bool
}

// NewWriter returns the writer for a table's files.
func NewWriter(t Table) *Writer {
	w := &Writer{columns: t.DataColumns, mapping: t.Mapping, indexed: map[string]bool{}, tight: t.Protocol.Has(tabledef.FeatureDeletionVectors)}
	chosen := slices.Clip(t.ClusterBy)
	for _, column := range t.KeyColumns {
		chosen = append(chosen, []string{column})
	}
	budget := t.Properties.Integer(tabledef.PropIndexedColumns, defaultIndexedColumns)
	if list, ok := t.Properties[tabledef.PropStatsColumns]; ok {
		chosen = append(chosen, tabledef.ParseColumnList(list)...)
		budget = 0
	}
	if budget < 0 {
		budget = math.MaxInt64
	}
	w.index(t.DataColumns, nil, &budget)
	for _, path := range chosen {
		if steps := t.Schema.Resolve(path...); len(steps) > 0 {
			last := len(steps) - 1
			w.index(steps[last:], t.Mapping.PhysicalPath(steps[:last]), new(int64(math.MaxInt64)))
		}
	}
	return w
}

func (w *Writer) index(fields schema.Schema, parent []string, budget *int64) {
	for _, f := range fields {
		if *budget == 0 {
			return
		}
		path := append(slices.Clone(parent), w.mapping.PhysicalName(f))
		if f.Type.Name == schema.Struct && !f.Type.UserDefined() {
			w.index(f.Type.Fields, path, budget)
			continue
		}
		w.indexed[strings.Join(path, "\x00")] = true
		*budget--
	}
}

// Indexes reports whether the leaf at a physical path gets statistics.
func (w *Writer) Indexes(path []string) bool { return w.indexed[strings.Join(path, "\x00")] }

// Record sets a file's statistics from a summary of its content.
func (w *Writer) Record(add *action.Add, summary *parquet.Summary) {
	var low, high, nulls nestedObject
	for _, leaf := range summary.Leaves {
		if !w.Indexes(leaf.Path) {
			continue
		}
		if leaf.Nulls >= 0 {
			nulls.set(leaf.Path, strconv.FormatInt(leaf.Nulls, 10))
		}
		minimum, maximum := formatBound(leaf.Min, false), formatBound(leaf.Max, true)
		if leaf.HasNaN || minimum == "" || maximum == "" {
			continue
		}
		low.set(leaf.Path, minimum)
		high.set(leaf.Path, maximum)
		if leaf.Max.Type.IsFloat() && add.Tags[tagBoundsCoverNaN] == "" {
			tags := map[string]string{tagBoundsCoverNaN: "true"}
			maps.Copy(tags, add.Tags)
			add.Tags = tags
		}
	}
	stats := action.StatsParts{NumRecords: strconv.FormatInt(summary.Rows, 10), MinValues: low.close(), MaxValues: high.close(), NullCount: nulls.close()}
	if w.tight {
		stats.TightBounds = "true"
	}
	add.Stats = stats.Join()
}

// nestedObject builds JSON from leaves that come in depth-first order.
type nestedObject struct {
	text []byte
	open []string
}

func (o *nestedObject) set(path []string, value string) {
	if o.text == nil {
		o.text = []byte{'{'}
	}
	parents := path[:len(path)-1]
	shared := 0
	for shared < min(len(o.open), len(parents)) && o.open[shared] == parents[shared] {
		shared++
	}
	o.text = append(o.text, strings.Repeat("}", len(o.open)-shared)...)
	for _, name := range parents[shared:] {
		o.text = append(jsontext.AppendKey(o.text, name), '{')
	}
	o.text = append(jsontext.AppendKey(o.text, path[len(parents)]), value...)
	o.open = parents
}

func (o *nestedObject) close() string {
	if o.text == nil {
		return "{}"
	}
	return string(o.text) + strings.Repeat("}", len(o.open)+1)
}

// formatBound returns the JSON of a true lower or upper bound of the value, or "" if there is none to write.
func formatBound(value vector.Value, upper bool) string {
	if value.Null || value.Type == nil || math.IsInf(value.Float, 0) || math.IsNaN(value.Float) {
		return ""
	}
	var text string
	var ok bool
	switch kind := value.Type.Kind; kind {
	case vector.Bool, vector.Int8, vector.Int16, vector.Int32, vector.Int64, vector.Float32, vector.Float64, vector.Decimal:
		text, _ = scalar.Format(value)
		return text
	case vector.String, vector.UUID, vector.JSON:
		text = truncateBound(value.Text, upper)
		ok = utf8.ValidString(value.Text)
	case vector.Date:
		text, ok = scalar.Format(value)
	case vector.Timestamp, vector.TimestampTZ:
		instant := time.UnixMicro(value.Int)
		if upper {
			instant = instant.Add(time.Millisecond - time.Microsecond)
		}
		text, ok = scalar.FormatInstant(instant, "2006-01-02T15:04:05.000")
		if kind == vector.TimestampTZ {
			text += "Z"
		}
	}
	if !ok {
		return ""
	}
	return string(jsontext.AppendQuoted(nil, text))
}

// truncateBound keeps a prefix. An upper bound gets the highest character in place of a lower one.
func truncateBound(text string, upper bool) string {
	count := 0
	for offset, c := range text {
		count++
		switch {
		case count <= stringBoundLength:
		case !upper:
			return text[:offset]
		case c != utf8.MaxRune:
			return text[:offset] + string(utf8.MaxRune)
		}
	}
	return text
}
