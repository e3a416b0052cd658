package delta

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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

// statsTable is what decides which statistics a table's files get.
type statsTable struct {
	Schema Schema
	// DataColumns are the columns whose values are in the files.
	DataColumns Schema
	Mapping     ColumnMapping
	ClusterBy   [][]string
	Properties  Properties
	Protocol    Protocol
}

// StatsWriter records statistics for the columns that a table indexes.
type StatsWriter struct {
	columns Schema
	mapping ColumnMapping
	indexed map[string]bool
	tight   bool
}

// newStatsWriter returns the writer for a table's files.
func newStatsWriter(t statsTable) *StatsWriter {
	w := &StatsWriter{columns: t.DataColumns, mapping: t.Mapping, indexed: map[string]bool{}, tight: t.Protocol.Has(FeatureDeletionVectors)}
	chosen := slices.Clip(t.ClusterBy)
	budget := t.Properties.integer(PropIndexedColumns, defaultIndexedColumns)
	if list, ok := t.Properties[PropStatsColumns]; ok {
		chosen = append(chosen, parseColumnList(list)...)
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

func (w *StatsWriter) index(fields Schema, parent []string, budget *int64) {
	for _, f := range fields {
		if *budget == 0 {
			return
		}
		path := append(slices.Clone(parent), w.mapping.PhysicalName(f))
		if f.Type.Name == Struct && !f.Type.UserDefined() {
			w.index(f.Type.Fields, path, budget)
			continue
		}
		w.indexed[strings.Join(path, "\x00")] = true
		*budget--
	}
}

// Indexes reports whether the leaf at a physical path gets statistics.
func (w *StatsWriter) Indexes(path []string) bool { return w.indexed[strings.Join(path, "\x00")] }

// Record sets a file's statistics from a summary of its content.
func (w *StatsWriter) Record(add *Add, summary *parquet.Summary) {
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
	stats := statsParts{numRecords: strconv.FormatInt(summary.Rows, 10), minValues: low.close(), maxValues: high.close(), nullCount: nulls.close()}
	if w.tight {
		stats.tightBounds = "true"
	}
	add.Stats = stats.join()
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
		text, _ = formatValue(value)
		return text
	case vector.String, vector.UUID, vector.JSON:
		text = truncateBound(value.Text, upper)
		ok = utf8.ValidString(value.Text)
	case vector.Date:
		text, ok = formatValue(value)
	case vector.Timestamp, vector.TimestampTZ:
		instant := time.UnixMicro(value.Int)
		if upper {
			instant = instant.Add(time.Millisecond - time.Microsecond)
		}
		text, ok = formatInstant(instant, "2006-01-02T15:04:05.000")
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
