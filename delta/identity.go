package delta

import (
	"maps"
	"math"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// Series is the values of an identity column, which are numbered from 0.
type Series struct {
	// Column is a physical name.
	Column      string
	Start, Step int64
}

// Value returns the value that has a number below Len.
func (s Series) Value(number uint64) int64 { return s.Start + int64(number)*s.Step }

// Len is how many values fit in a bigint.
func (s Series) Len() uint64 {
	if s.Step > 0 {
		return s.upTo(math.MaxInt64)
	}
	return s.upTo(math.MinInt64)
}

// upTo counts the values that are not beyond one.
func (s Series) upTo(value int64) uint64 {
	distance, stride := uint64(value-s.Start), uint64(s.Step)
	if s.Step < 0 {
		distance, stride = -distance, -stride
	}
	if s.Step == 0 || value != s.Start && (value > s.Start) != (s.Step > 0) {
		return 0
	}
	return min(distance/stride, math.MaxUint64-1) + 1
}

// Used counts the values that are not beyond the high-water mark of the series' column.
func (s Series) Used(column schema.Field) uint64 {
	if mark, marked := column.Metadata.Int(schema.KeyIdentityHighWaterMark); marked {
		return s.upTo(mark)
	}
	return 0
}

// Marks counts, for each series, the values that are not beyond its high-water mark.
type Marks map[Series]uint64

// SeriesOf returns the series of an identity column.
func SeriesOf(field schema.Field, mapping schema.ColumnMapping) (series Series, ok bool) {
	series.Column = mapping.PhysicalName(field)
	series.Step, _ = field.Metadata.Int(schema.KeyIdentityStep)
	series.Start, ok = field.Metadata.Int(schema.KeyIdentityStart)
	return series, ok
}

// Marks returns those of all identity columns, or nil if there are none.
func (s *Snapshot) Marks() (marks Marks) {
	for _, field := range s.Schema {
		if !field.Metadata.Has(schema.KeyIdentityStart) {
			continue
		}
		if marks == nil {
			marks = Marks{}
		}
		series, _ := SeriesOf(field, s.Mapping)
		marks[series] = series.Used(field)
	}
	return marks
}

// RaiseIn returns metadata in which no mark is below these. It is the same if none was.
func (m Marks) RaiseIn(metadata *tabledef.Metadata) (*tabledef.Metadata, error) {
	fields, err := schema.Parse(metadata.SchemaString)
	if err != nil {
		return nil, err
	}
	raised := false
	for i, field := range fields {
		series, ok := SeriesOf(field, metadata.Configuration.ColumnMapping())
		mark, marked := field.Metadata.Int(schema.KeyIdentityHighWaterMark)
		if used := m[series]; ok && used > 0 && (!marked || used > series.upTo(mark)) {
			fields[i].Metadata = field.Metadata.WithInt(schema.KeyIdentityHighWaterMark, series.Value(used-1))
			raised = true
		}
	}
	if !raised {
		return metadata, nil
	}
	metadata = metadata.Clone()
	metadata.SchemaString = fields.JSON()
	return metadata, nil
}

// A series that starts over may be left with a higher mark than before, so the metadata alone cannot show
// that it only went on. The operation does: one of these, or any that has the parameter.
var rowOperations = []string{"WRITE", "MERGE", "UPDATE", "STREAMING UPDATE", "COPY INTO"}

const raisesMarksParameter = "raisesIdentityMarks"

// RaisingMarks returns the operation of a commit whose metadata only raises high-water marks.
func (o Operation) RaisingMarks() Operation {
	if !slices.Contains(rowOperations, o.Name) {
		parameters := map[string]string{raisesMarksParameter: "true"}
		maps.Copy(parameters, o.Parameters)
		o.Parameters = parameters
	}
	return o
}

func continuesSeries(info action.CommitInfo) bool {
	operation, _ := info.Text("operation")
	return slices.Contains(rowOperations, operation) || jsontext.Find(jsontext.Find(string(info), "operationParameters"), raisesMarksParameter) != ""
}

// Redefines reports whether a later change does more to the snapshot's metadata than raise high-water marks.
func (s *Snapshot) Redefines(winner Winner) bool {
	return winner.Metadata != nil && (!winner.continues || !s.DiffersOnlyInMarks(winner.Metadata))
}

// DiffersOnlyInMarks reports whether metadata is that of a table with identity columns, apart from their marks.
func (s *Snapshot) DiffersOnlyInMarks(metadata *tabledef.Metadata) bool {
	rest := *metadata
	rest.SchemaString = s.Metadata.SchemaString
	if s.Marks() == nil || rest.ID != s.Metadata.ID || rest.Description != s.Metadata.Description || !rest.DefinesSame(s.Metadata) {
		return false
	}
	fields, err := schema.Parse(metadata.SchemaString)
	return err == nil && s.hasColumns(fields)
}

// hasColumns compares a schema with the snapshot's, apart from the marks.
func (s *Snapshot) hasColumns(fields schema.Schema) bool {
	return fields.WithoutMarks().JSON() == s.Schema.WithoutMarks().JSON()
}
