package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// link is a reference whose keys can be computed and compared.
type link struct {
	Reference
	env           *command.Env
	prober        probe.Prober
	child, parent end
}

// end is a table's side of a link.
type end struct {
	Table
	names   []string
	columns []int
	// key has the types in which the two sides compare.
	key *probe.Key
	// readable says that errors may show the side's values.
	readable bool
}

func newEnd(env *command.Env, table Table, names []string) (end, []expr.Expr, error) {
	e := end{Table: table, names: names, readable: env.Txn.MayShow(table.Relation)}
	row := probe.Row(table.Definition)
	var parts []expr.Expr
	for _, name := range names {
		i := table.Definition.Schema.Index(name)
		if i < 0 {
			return e, nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q of table %q, which a foreign key needs, does not exist", name, table.Name.Name)
		}
		e.columns = append(e.columns, i)
		parts = append(parts, row[i].Ref())
	}
	return e, parts, nil
}

func (r Reference) bind(env *command.Env) (*link, error) {
	l := &link{Reference: r, env: env, prober: constraint.Prober(env)}
	var referring, referred []expr.Expr
	var err error
	if l.child, referring, err = newEnd(env, r.Child, r.Columns); err != nil {
		return nil, err
	}
	if r.Parent.Relation == nil {
		l.child.key, err = probe.NewKey(r.Child.Definition, probe.Definition{Parts: referring})
		return l, err
	}
	if l.parent, referred, err = newEnd(env, r.Parent, r.ParentColumns); err != nil {
		return nil, err
	}
	for i := range referring {
		if err := CheckTypes(r.ForeignKey, i, referring[i].Type(), referred[i].Type()); err != nil {
			return nil, err
		}
		if referring[i], referred[i], err = alike(referring[i], referred[i]); err != nil {
			return nil, err
		}
	}
	if l.child.key, err = probe.NewKey(r.Child.Definition, probe.Definition{Parts: referring}); err != nil {
		return nil, err
	}
	l.parent.key, err = probe.NewKey(r.Parent.Definition, probe.Definition{Parts: referred})
	return l, err
}

// alike converts two values as = does, to the same type.
func alike(a, b expr.Expr) (expr.Expr, expr.Expr, error) {
	equal, err := expr.NewCompare(expr.Eq, a, b)
	if err != nil {
		return nil, nil, err
	}
	operands := []expr.Expr{equal.(*expr.Compare).Left, equal.(*expr.Compare).Right}
	if !operands[0].Type().Equal(operands[1].Type()) {
		if operands, err = expr.Unify("a foreign key", operands); err != nil {
			return nil, nil, err
		}
	}
	return operands[0], operands[1], nil
}

// rows returns a side's table as the statement sees it. A parent that is gone has none.
func (l *link) rows(ctx context.Context, e end) (probe.Rows, error) {
	if e.Relation == nil {
		return probe.Rows{}, nil
	}
	return constraint.Current(ctx, l.env, e.Relation)
}

// tests are those that a key passes if it breaks the reference: the parent lacks it, and the child has it.
func (l *link) tests(ctx context.Context) (missing, referred probe.Test, err error) {
	parent, err := l.rows(ctx, l.parent)
	if err != nil {
		return missing, referred, err
	}
	child, err := l.rows(ctx, l.child)
	missing = l.parent.lacks(parent)
	if l.parent.key == nil {
		missing = l.child.lacks(parent)
	}
	return missing, l.child.has(child), err
}

func (e end) has(rows probe.Rows) probe.Test {
	return probe.Test{Occur: probe.AtLeastOnce, As: e.key, In: rows}
}

func (e end) lacks(rows probe.Rows) probe.Test {
	return probe.Test{Occur: probe.Never, As: e.key, In: rows}
}

// violation makes the error for a key.
type violation func(key []vector.Value) error

// refuse fails if one of the keys passes all the tests.
func (l *link) refuse(ctx context.Context, fail violation, keys probe.Set, tests ...probe.Test) error {
	key, err := l.prober.FirstPassing(ctx, keys, tests...)
	if key != nil {
		return fail(key)
	}
	return err
}

func (l *link) require(ctx context.Context, e end, fences bool, verify func(context.Context, txn.Others) error) error {
	if l.env.Txn.IsRestored(e.Location) {
		// Nobody else can reach it yet.
		return nil
	}
	return l.env.Txn.Borrow(e.Relation, func() error {
		return l.env.Txn.Require(ctx, txn.Check{Table: e.Relation, Fences: fences, Verify: verify})
	})
}

// requireKept makes the commit depend on others leaving some keys in the parent.
func (l *link) requireKept(ctx context.Context, keys probe.Set) error {
	if l.parent.Relation == nil || keys.IsEmpty() {
		return nil
	}
	return l.require(ctx, l.parent, false, func(ctx context.Context, others txn.Others) error {
		if len(others.Removed) == 0 {
			return nil
		}
		taken := []probe.Test{l.parent.has(probe.Removed(others.Removed)), l.parent.lacks(probe.Added(others))}
		return l.refuseInResult(ctx, l.notPresent, keys, others, l.parent.lacks, taken)
	})
}

// requireUnused makes the commit depend on others giving the child none of some keys, unless the parent has them.
func (l *link) requireUnused(ctx context.Context, fail violation, keys probe.Set, missing probe.Test) error {
	return l.require(ctx, l.child, true, func(ctx context.Context, others txn.Others) error {
		return l.refuseInResult(ctx, fail, keys, others, l.child.has, []probe.Test{l.child.has(probe.Added(others)), missing})
	})
}

// refuseInResult is refuse with one more test, of the table that would be committed. That is made only if the others leave doubt.
func (l *link) refuseInResult(
	ctx context.Context, fail violation, keys probe.Set, others txn.Others, last func(probe.Rows) probe.Test, tests []probe.Test,
) error {
	if doubtful, err := l.prober.FirstPassing(ctx, keys, tests...); doubtful == nil {
		return err
	}
	result, err := others.Result(ctx)
	if err != nil {
		return err
	}
	return l.refuse(ctx, fail, keys, append(slices.Clip(tests), last(probe.All(result)))...)
}
