package mutate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// conformer is one worker's gate for new rows: it computes the generated
// columns, checks the constraints, and evaluates RETURNING.
type conformer struct {
	*checker
	complete  *expr.Evaluator
	returning *expr.Evaluator
	observer  Observer
	beside    vector.Batch
}

// checker is one worker's test of complete rows against NOT NULL and the other rules.
type checker struct {
	to     *Destination
	checks []*expr.Filter
	// required are the columns that are NOT NULL or have a part that is.
	required []int
	all      []int32
}

func (d *Destination) newChecker() (*checker, error) {
	c := &checker{to: d}
	rules := d.Target.Rules
	for _, check := range rules.Checks {
		filter, err := expr.NewFilter(d.Exec.Env, rules.Layout, check.Violated)
		if err != nil {
			return nil, err
		}
		c.checks = append(c.checks, filter)
	}
	for i, field := range d.Target.Fields {
		if forbidsNull(field) {
			c.required = append(c.required, i)
		}
	}
	return c, nil
}

func (d *Destination) newRowCheck() (func(*vector.Batch) error, error) {
	c, err := d.newChecker()
	return c.check, err
}

func (d *Destination) newConformer() (*conformer, error) {
	checker, err := d.newChecker()
	if err != nil {
		return nil, err
	}
	c := &conformer{checker: checker}
	env := d.Exec.Env
	rules := d.Target.Rules
	if d.NewObserver != nil {
		if c.observer, err = d.NewObserver(); err != nil {
			return nil, err
		}
	}
	if rules.Completed != nil {
		if c.complete, err = expr.NewEvaluator(env, rules.Layout, rules.Completed...); err != nil {
			return nil, err
		}
	}
	if d.Target.Returning != nil {
		c.returning, err = expr.NewEvaluator(env, d.Target.Returning.Layout, d.Target.Returning.Exprs...)
	}
	return c, err
}

// conform passes on the rows as they are to be stored: in pieces, if their generated columns are wide.
// Beside has what RETURNING reads of them, other than the table's columns.
func (c *conformer) conform(rows, beside *vector.Batch, store func(rows *vector.Batch, from int) error) error {
	from := 0
	pass := func(piece *vector.Batch) error {
		if err := c.check(piece); err != nil {
			return err
		}
		c.beside.Slice(beside, from, from+piece.Rows)
		if err := c.report(piece, &c.beside); err != nil {
			return err
		}
		from += piece.Rows
		return store(piece, from-piece.Rows)
	}
	if c.complete == nil {
		return pass(rows)
	}
	return c.complete.Each(rows, pass)
}

func (c *checker) check(rows *vector.Batch) error {
	target := c.to.Target
	for _, i := range c.required {
		c.all = vector.Identity(c.all, rows.Rows)
		if path := findNull(target.Fields[i], rows.Columns[i], c.all); path != "" {
			return sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", path, target.Name)
		}
	}
	for i, check := range c.checks {
		violating, err := check.Select(rows, nil)
		if err != nil {
			return err
		}
		if len(violating) > 0 {
			check := target.Rules.Checks[i]
			violation := sqlerr.New(sqlerr.CheckViolation, "%s", cmp.Or(check.Message, fmt.Sprintf("new row for relation %q violates %s", target.Name, check.Name)))
			if c.to.Hidden {
				return violation
			}
			return violation.WithDetail("Failing row contains (%s).", c.to.spell(rows.Row(int(violating[0]))))
		}
	}
	return nil
}

func (c *conformer) observe(before, after *vector.Batch) error {
	if c.observer == nil {
		return nil
	}
	return c.observer(before, after)
}

// report adds rows to the result of RETURNING.
func (c *conformer) report(rows, beside *vector.Batch) error {
	if c.returning == nil {
		return nil
	}
	return c.returning.Each(&vector.Batch{Columns: slices.Concat(rows.Columns, beside.Columns), Rows: rows.Rows}, c.to.Return)
}

// spell lists values for an error, each cut to a readable length.
func (d *Destination) spell(values []vector.Value) string {
	const longest = 64
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = "null"
		if !value.Null {
			parts[i] = text.Format(value, d.Exec.Env.Text())
		}
		if len(parts[i]) > longest {
			parts[i] = strings.ToValidUTF8(parts[i][:longest], "") + "..."
		}
	}
	return strings.Join(parts, ", ")
}

func forbidsNull(field vector.Field) bool {
	return field.NotNull || slices.ContainsFunc(field.Type.Fields, forbidsNull)
}

// findNull returns the path of a NOT NULL field that is NULL in one of the rows, or "".
// The parts of a value that is NULL itself are not looked at.
func findNull(field vector.Field, v *vector.Vector, rows []int32) string {
	if field.NotNull && v.Nulls != nil && slices.ContainsFunc(rows, func(row int32) bool { return v.IsNull(int(row)) }) {
		return field.Name
	}
	if !slices.ContainsFunc(field.Type.Fields, forbidsNull) {
		return ""
	}
	v = v.Flatten(&vector.Vector{})
	parts := v.Parts()
	inner := v.InnerRows(rows)
	for i, part := range field.Type.Fields {
		if path := findNull(part, parts[i], inner); path != "" {
			return field.Name + "." + path
		}
	}
	return ""
}
