package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/stats"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// The parts of a period, from the longest.
const (
	year = iota
	month
	day
	hour
	periodParts
)

var (
	partsByName = map[string]int{
		"year": year, "yyyy": year, "yy": year, "month": month, "mon": month, "mm": month,
		"day": day, "dd": day, "dayofmonth": day, "hour": hour,
	}
	layouts = map[string]struct {
		layout string
		finest int
	}{"yyyy": {"2006", year}, "yyyy-MM": {"2006-01", month}, "yyyy-MM-dd": {time.DateOnly, day}, "yyyy-MM-dd-HH": {"2006-01-02-15", hour}}
)

// period is what a file's partition values say of the calendar.
type period struct {
	parts [periodParts]int
	known [periodParts]bool
}

func (p *period) set(t time.Time, finest int) {
	parts := [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour()}
	for part := range finest + 1 {
		p.parts[part], p.known[part] = parts[part], true
	}
}

// limits returns the period's start and the next one's.
func (p *period) limits() (start, end time.Time) {
	parts := [...]int{0, 1, 1, 0}
	depth := 0
	for ; depth < periodParts && p.known[depth]; depth++ {
		parts[depth] = p.parts[depth]
	}
	at := func() time.Time {
		return time.Date(parts[year], time.Month(parts[month]), parts[day], parts[hour], 0, 0, 0, time.UTC)
	}
	start = at()
	parts[depth-1]++
	return start, at()
}

// generation is a generated partition column's expression: a function of a column and of constants.
type generation struct {
	function  string
	column    string
	constants []string
}

func parseGeneration(text string) (g generation, ok bool) {
	tree, err := sql.ParseSparkExpr(text)
	operands := []sql.Expr{tree}
	switch tree := tree.(type) {
	case *sql.Cast:
		g.function = "cast " + tree.Type.Name
		operands = []sql.Expr{tree.Operand}
	case *sql.Call:
		g.function, operands = tree.Name, tree.Args
	}
	for _, operand := range operands {
		if literal, isLiteral := operand.(*sql.Literal); isLiteral {
			g.constants = append(g.constants, literal.Value)
		} else if ref, isRef := operand.(*sql.ColumnRef); isRef && len(ref.Parts) == 1 && g.column == "" {
			g.column = ref.Parts[0].Text
		} else {
			return g, false
		}
	}
	return g, err == nil
}

// ImpliedBounds inverts the expressions of the partition columns that are generated from a field.
func (t *DeltaTable) ImpliedBounds(field int) *prune.Bounds {
	if !t.inSchema(field) {
		return nil
	}
	source := t.Schema[field].Type
	var periods []period
	for _, partition := range t.Snapshot.PartitionColumns {
		if !partition.Metadata.Has(schema.KeyGeneration) {
			continue
		}
		g, ok := parseGeneration(partition.Metadata.Text(schema.KeyGeneration))
		if !ok || t.Snapshot.Schema.Index(g.column) != field {
			continue
		}
		// The margin for the writer's zone is reckoned from UTC.
		values, err := t.Snapshot.Files.Partition(partition.Name, time.UTC)
		switch {
		case err != nil:
		case g.function == "" && values.Type.Equal(source) && source.Kind != vector.TimestampTZ:
			return boundsBetween(values, values)
		case g.isPrefix() && source.Kind == vector.String && values.Type.Kind == vector.String:
			return prefixBounds(values)
		case isDatetime(source):
			periods = g.describe(periods, values)
		}
	}
	if periods == nil {
		return nil
	}
	return periodBounds(source, periods)
}

func isDatetime(t *vector.Type) bool {
	return t.Kind == vector.Date || t.Kind == vector.Timestamp || t.Kind == vector.TimestampTZ
}

func (g generation) isPrefix() bool {
	return (g.function == "substring" || g.function == "substr") && len(g.constants) == 2 && (g.constants[0] == "0" || g.constants[0] == "1")
}

// describe adds what a partition column says to each file's period.
func (g generation) describe(periods []period, values *vector.Vector) []period {
	learn := g.lesson(values.Type)
	if learn == nil {
		return periods
	}
	if periods == nil {
		periods = make([]period, values.Len())
	}
	for file := range periods {
		if !values.IsNull(file) {
			learn(&periods[file], values.Value(file))
		}
	}
	return periods
}

// lesson returns how to learn from a value of the generated type, or nil.
func (g generation) lesson(t *vector.Type) func(*period, vector.Value) {
	constant := strings.Join(g.constants, ",")
	part, isPart := partsByName[g.function]
	unit, isUnit := partsByName[strings.ToLower(constant)]
	format, isFormat := layouts[constant]
	switch {
	case isPart && constant == "" && t.IsInteger():
		return func(p *period, v vector.Value) { p.parts[part], p.known[part] = int(v.Int), true }
	case slices.Contains([]string{"cast date", "date", "to_date"}, g.function) && constant == "" && t.Kind == vector.Date:
		return func(p *period, v vector.Value) { p.set(timeOf(v), day) }
	case g.function == "trunc" && isUnit && t.Kind == vector.Date:
		return func(p *period, v vector.Value) { p.set(timeOf(v), unit) }
	case g.function == "date_trunc" && isUnit && isDatetime(t):
		return func(p *period, v vector.Value) {
			// A value that is not a period's start in UTC comes from a writer in another zone.
			var candidate period
			candidate.set(timeOf(v), unit)
			if start, _ := candidate.limits(); start.Equal(timeOf(v)) {
				p.set(start, unit)
			}
		}
	case g.function == "date_format" && isFormat && t.Kind == vector.String:
		return func(p *period, v vector.Value) {
			if parsed, err := time.Parse(format.layout, v.Text); err == nil {
				p.set(parsed, format.finest)
			}
		}
	}
	return nil
}

func timeOf(v vector.Value) time.Time {
	if v.Type.Kind == vector.Date {
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int))
	}
	return time.UnixMicro(v.Int).UTC()
}

func periodBounds(t *vector.Type, periods []period) *prune.Bounds {
	low, high := vector.New(t, len(periods)), vector.New(t, len(periods))
	for file := range periods {
		if p := &periods[file]; !p.known[year] || p.parts[year] < 1 || p.parts[year] > 9999 {
			low.SetNull(file)
			high.SetNull(file)
			continue
		}
		start, end := periods[file].limits()
		first := start.UnixMicro()
		last := end.UnixMicro() - 1
		switch t.Kind {
		case vector.Date:
			first /= microsPerDay
			last = end.Add(-time.Microsecond).Truncate(24*time.Hour).UnixMicro() / microsPerDay
		case vector.TimestampTZ:
			// The log does not record the writer's time zone.
			first -= stats.WidestOffset.Microseconds()
			last += stats.WidestOffset.Microseconds()
		}
		low.SetValue(file, vector.IntValue(t, first))
		high.SetValue(file, vector.IntValue(t, last))
	}
	return boundsBetween(low, high)
}

func prefixBounds(prefixes *vector.Vector) *prune.Bounds {
	high := prefixes.Clone()
	for file, prefix := range vector.Values[string](high) {
		vector.Values[string](high)[file] = prefix + "\xff"
	}
	return boundsBetween(prefixes, high)
}

func boundsBetween(low, high *vector.Vector) *prune.Bounds {
	unknown := slices.Repeat([]int64{UnknownRows}, low.Len())
	return &prune.Bounds{Min: low, Max: high, Nulls: unknown, Rows: unknown}
}
