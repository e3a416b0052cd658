package main

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// result is a value in a form that the test also gives to Spark's.
type result struct {
	Kind  string    `json:"kind"`
	Text  string    `json:"text,omitempty"`
	Items []*result `json:"items,omitempty"`
}

const nullKind = "null"

// equal lets exact numbers differ in trailing zeros, as the column's type decides those.
func (r *result) equal(other *result) bool {
	return r.Kind == other.Kind && r.digits() == other.digits() && slices.EqualFunc(r.Items, other.Items, (*result).equal)
}

func (r *result) digits() string {
	if r.Kind == "exact" && strings.Contains(r.Text, ".") {
		return strings.TrimSuffix(strings.TrimRight(r.Text, "0"), ".")
	}
	return r.Text
}

// resultOf returns nil for what Spark cannot hand to Python: an interval, or a date beyond its years.
func resultOf(v vector.Value) *result {
	switch t := v.Type; {
	case v.Null:
		return &result{Kind: nullKind}
	case t.Kind == vector.Interval:
		return nil
	case t.IsFloat():
		return &result{Kind: "float", Text: strconv.FormatFloat(v.Float, 'g', -1, 64)}
	case t.IsNumeric():
		return &result{Kind: "exact", Text: text.Format(v, text.Options{})}
	case t.Kind == vector.Bool:
		return &result{Kind: "bool", Text: strconv.FormatBool(v.Bool)}
	case t.Kind == vector.Binary:
		return &result{Kind: "bytes", Text: hex.EncodeToString([]byte(v.Text))}
	case t.Kind == vector.Date:
		return momentOf(time.Unix(v.Int*24*60*60, 0), time.DateOnly)
	case t.Kind == vector.Timestamp, t.Kind == vector.TimestampTZ:
		return momentOf(time.UnixMicro(v.Int), "2006-01-02T15:04:05.000000")
	case t.IsNested():
		nested := &result{Kind: "list"}
		if t.Kind == vector.Map {
			nested.Kind = "map"
		}
		for _, item := range v.Items {
			nested.Items = append(nested.Items, resultOf(item))
		}
		return nested
	}
	return &result{Kind: "text", Text: text.Format(v, text.Options{})}
}

func momentOf(moment time.Time, layout string) *result {
	moment = moment.UTC()
	if moment.Year() < 2 || moment.Year() > 9998 {
		return nil
	}
	return &result{Kind: "moment", Text: moment.Format(layout)}
}

// session has only a user.
type session struct{ expr.Session }

func (session) User() string { return "prober" }

// evaluate computes an expression row by row, so that an error costs only its row.
func (t *table) evaluate(e expr.Expr, err error) []*result {
	if err != nil {
		return nil
	}
	layout := make([]expr.ColumnID, len(t.columns))
	for i, column := range t.columns {
		layout[i] = column.ID
	}
	evaluator, err := expr.NewEvaluator(&expr.Env{Now: time.Now(), Session: session{}}, layout, expr.Settle(e))
	if err != nil {
		return nil
	}
	results := make([]*result, rowCount)
	for row, batch := range t.rows {
		if out, err := evaluator.Eval(batch); err == nil {
			results[row] = resultOf(out.Columns[0].Value(0))
		}
	}
	return results
}
