package ddl

import (
	"cmp"
	"math"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// sequenceTypes maps the parser's names to a sequence's.
var sequenceTypes = map[string]string{"int2": "smallint", "int4": "integer", "int8": "bigint"}

var greatestOfType = map[string]int64{"smallint": math.MaxInt16, "integer": math.MaxInt32, "bigint": math.MaxInt64}

// sequenceTypeOf returns the type of an integer column's sequence.
func sequenceTypeOf(column *vector.Type) string {
	if greatestOfType[column.String()] == 0 {
		return "smallint"
	}
	return column.String()
}

func invalidOption(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// newSequence returns the definition that options give to a sequence of a type, without its counter.
func newSequence(typeName string, o sql.SequenceOptions) (catalog.Sequence, error) {
	q := catalog.Sequence{Type: typeName, Rules: catalog.Rules{Increment: 1}, Cache: 1}
	o.Min = cmp.Or(o.Min, &sql.OptionalNumber{})
	o.Max = cmp.Or(o.Max, &sql.OptionalNumber{})
	q, err := withLimits(q, o)
	if err != nil {
		return q, err
	}
	q.Start = q.Min
	if q.Increment < 0 {
		q.Start = q.Max
	}
	if q, err = withStart(q, o); err != nil {
		return q, err
	}
	q.Origin = catalog.Position{Last: q.Start}
	if o.Restart != nil {
		q.Origin, err = restartOf(q, o)
	}
	return q, err
}

// withOptions is ALTER SEQUENCE, without what becomes of the position.
func withOptions(q catalog.Sequence, o sql.SequenceOptions) (catalog.Sequence, error) {
	q, err := withLimits(q, o)
	if err != nil {
		return q, err
	}
	return withStart(q, o)
}

func withLimits(q catalog.Sequence, o sql.SequenceOptions) (catalog.Sequence, error) {
	if o.Type != nil {
		typeName := sequenceTypes[o.Type.Name]
		if typeName == "" {
			return q, invalidOption("sequence type must be smallint, integer, or bigint")
		}
		q = withType(q, typeName)
	}
	q.Increment = *cmp.Or(o.Increment, &q.Increment)
	q.Cycle = *cmp.Or(o.Cycle, &q.Cycle)
	q.Cache = *cmp.Or(o.Cache, &q.Cache)
	greatest := greatestOfType[q.Type]
	usualMin, usualMax := int64(1), greatest
	if q.Increment < 0 {
		usualMin, usualMax = -greatest-1, -1
	}
	if o.Min != nil {
		q.Min = *cmp.Or(o.Min.Value, &usualMin)
	}
	if o.Max != nil {
		q.Max = *cmp.Or(o.Max.Value, &usualMax)
	}
	switch {
	case q.Increment == 0:
		return q, invalidOption("INCREMENT must not be zero")
	case q.Max > greatest || q.Max < -greatest-1:
		return q, invalidOption("MAXVALUE (%d) is out of range for sequence data type %s", q.Max, q.Type)
	case q.Min > greatest || q.Min < -greatest-1:
		return q, invalidOption("MINVALUE (%d) is out of range for sequence data type %s", q.Min, q.Type)
	case q.Min >= q.Max:
		return q, invalidOption("MINVALUE (%d) must be less than MAXVALUE (%d)", q.Min, q.Max)
	case q.Cache <= 0:
		return q, invalidOption("CACHE (%d) must be greater than zero", q.Cache)
	}
	return q, nil
}

// withType takes along the limits that are the type's own.
func withType(q catalog.Sequence, typeName string) catalog.Sequence {
	before, after := greatestOfType[q.Type], greatestOfType[typeName]
	if q.Max == before {
		q.Max = after
	}
	if q.Min == -before-1 {
		q.Min = -after - 1
	}
	q.Type = typeName
	return q
}

func withStart(q catalog.Sequence, o sql.SequenceOptions) (catalog.Sequence, error) {
	q.Start = *cmp.Or(o.Start, &q.Start)
	return q, checkWithinLimits(q, "START", q.Start)
}

func restartOf(q catalog.Sequence, o sql.SequenceOptions) (catalog.Position, error) {
	next := *cmp.Or(o.Restart.Value, &q.Start)
	return catalog.Position{Last: next}, checkWithinLimits(q, "RESTART", next)
}

func checkWithinLimits(q catalog.Sequence, option string, value int64) error {
	switch {
	case value < q.Min:
		return invalidOption("%s value (%d) cannot be less than MINVALUE (%d)", option, value, q.Min)
	case value > q.Max:
		return invalidOption("%s value (%d) cannot be greater than MAXVALUE (%d)", option, value, q.Max)
	}
	return nil
}

// fitsDelta reports whether a Delta identity column counts as the sequence does: on to the end of its type.
func fitsDelta(q catalog.Sequence) bool {
	greatest := greatestOfType[q.Type]
	return !q.Cycle && (q.Increment > 0 && q.Max == greatest || q.Increment < 0 && q.Min == -greatest-1)
}

// startingAnywhere lets an identity column start on either side of the usual limits, as in Spark.
func startingAnywhere(o sql.SequenceOptions) sql.SequenceOptions {
	descends := o.Increment != nil && *o.Increment < 0
	switch {
	case o.Start == nil:
	case !descends && *o.Start < 1 && (o.Min == nil || o.Min.Value == nil):
		o.Min = &sql.OptionalNumber{Value: o.Start}
	case descends && *o.Start > -1 && (o.Max == nil || o.Max.Value == nil):
		o.Max = &sql.OptionalNumber{Value: o.Start}
	}
	return o
}
