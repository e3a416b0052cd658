package exec

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/exec/join"
	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// compiler turns a logical plan into operators and their producers.
type compiler struct {
	options Options
	query   *pipeline.Query
	// needed counts the uses of each column by the nodes above the one being compiled.
	needed map[expr.ColumnID]int
	// maxRanks has the bounds that filters set on the windows directly below them.
	maxRanks map[*plan.Window]int
	// cutoffs has that of each top-N that the node being compiled is under.
	cutoffs map[*plan.TopN]*order.Cutoff
	shared  map[plan.CTEID]*sharedRows
	origins *rewrite.Origins
	carried int
	// operator is the one being compiled.
	operator *Operator
	// starts evaluate constants, such as a LIMIT, once before the plan runs.
	starts []func() error
}

// relation is a compiled node: its producer, and the columns of that one's batches.
// It has at least the node's needed columns, in any order.
type relation struct {
	columns []plan.Column
	produce pipeline.Producer
}

func (r relation) layout() []expr.ColumnID { return idsOf(r.columns) }

func (r relation) types() []*vector.Type {
	types := make([]*vector.Type, len(r.columns))
	for i, column := range r.columns {
		types[i] = column.Type
	}
	return types
}

func idsOf(columns []plan.Column) []expr.ColumnID {
	ids := make([]expr.ColumnID, len(columns))
	for i, column := range columns {
		ids[i] = column.ID
	}
	return ids
}

// maxHints keeps those of the nearest joins, where a long chain would give each scan a filter from every join.
const maxHints = 32

// hint says that rows are of no use whose column fails a join's filter.
type hint struct {
	column expr.ColumnID
	filter *join.Filter
}

// renamed translates hints about some columns into hints about their sources.
func renamed(hints []hint, items []plan.Item) (below []hint) {
	for _, h := range hints {
		for _, item := range items {
			if source, ok := item.Expr.(*expr.Column); ok && item.ID == h.column {
				below = append(below, hint{source.ID, h.filter})
			}
		}
	}
	return below
}

// input compiles a child, of which the current node reads some expressions itself.
// Hints about columns that the child does not have are harmless.
func (c *compiler) input(node plan.Node, hints []hint, reads ...expr.Expr) (relation, error) {
	if err := c.query.Env.Canceled(); err != nil {
		return relation{}, err
	}
	hints = hints[:min(len(hints), maxHints)]
	ids := expr.Columns(reads...)
	for _, id := range ids {
		c.needed[id]++
	}
	if c.options.Verify {
		c.operator.reads = append(c.operator.reads, reads...)
	}
	r, err := c.below(func() (relation, error) {
		c.operator.estimatedRows = node.Estimated().EstimatedRows
		return c.compile(node, hints)
	})
	for _, id := range ids {
		c.needed[id]--
	}
	return r, cmp.Or(err, c.query.Env.Canceled())
}

// below compiles a new operator as the next input of the current one.
func (c *compiler) below(compile func() (relation, error)) (relation, error) {
	parent := c.operator
	op := c.options.NewOperator("")
	parent.Inputs = append(parent.Inputs, op)
	c.operator = op
	r, err := compile()
	c.operator = parent
	op.columns = r.columns
	if op.Profile != nil {
		r.produce = pipeline.Measure(r.produce, op.Profile, parent.Profile)
	}
	return r, err
}

// describe names the current operator.
func (c *compiler) describe(name string, details func() Details) {
	c.operator.Name = name
	c.operator.Details = details
}

func (c *compiler) compile(node plan.Node, hints []hint) (relation, error) {
	switch n := node.(type) {
	case *plan.Scan:
		c.describe(scanName(n), func() Details { return scanDetails(n) })
		r, err := c.scan(n, hints)
		if n.SkipsRepeats {
			r.produce = r.produce.Then(transform.SkipRepeats(len(r.columns)))
		}
		return r, err
	case *plan.Values:
		c.describe("Values", func() Details { return Details{}.With("rows", strconv.Itoa(len(n.Rows))) })
		return c.values(n), nil
	case *plan.Filter:
		return c.filter(n, hints)
	case *plan.Count:
		return c.count(n)
	case *plan.Project:
		return c.project(n, hints)
	case *plan.Limit:
		return c.limit(n)
	case *plan.Sample:
		return c.sample(n)
	case *plan.Unnest:
		return c.unnest(n, hints)
	case *plan.Sort:
		return c.sort(n, hints)
	case *plan.TopN:
		return c.topN(n)
	case *plan.Window:
		return c.window(n, hints)
	case *plan.Aggregate:
		return c.aggregate(n, hints)
	case *plan.Join:
		return c.join(n, hints)
	case *plan.SetOp:
		return c.setOp(n, hints)
	case *plan.With:
		return c.with(n, hints)
	case *plan.CTEScan:
		return c.cteScan(n)
	case *plan.RecursiveUnion:
		return c.recursiveUnion(n)
	}
	return relation{}, sqlerr.New(sqlerr.InternalError, "cannot execute a plan node of type %T", node)
}

// wanted returns those of the columns that are needed above, with their positions.
func (c *compiler) wanted(columns []plan.Column) (kept []plan.Column, positions []int) {
	for position, column := range columns {
		if c.needed[column.ID] > 0 {
			kept = append(kept, column)
			positions = append(positions, position)
		}
	}
	return kept, positions
}

// exactly compiles a child into a producer of just these of its columns, in order.
func (c *compiler) exactly(node plan.Node, columns []plan.Column, hints []hint) (pipeline.Producer, error) {
	return c.computed(node, plan.Refs(columns), hints)
}

// computed compiles a child into a producer of expressions of its columns.
func (c *compiler) computed(node plan.Node, exprs []expr.Expr, hints []hint) (pipeline.Producer, error) {
	r, err := c.input(node, hints, exprs...)
	return c.evaluate(r, exprs), err
}

func (c *compiler) evaluate(r relation, exprs []expr.Expr) pipeline.Producer {
	if slices.EqualFunc(r.columns, exprs, func(column plan.Column, e expr.Expr) bool { return isColumn(e, column.ID) }) {
		return r.produce
	}
	return r.produce.Then(transform.Project(c.query.Env, r.layout(), exprs))
}

func isColumn(e expr.Expr, id expr.ColumnID) bool {
	column, ok := e.(*expr.Column)
	return ok && column.ID == id
}

// row collects the distinct expressions that an operator wants as its input's columns.
type row struct {
	exprs []expr.Expr
	// carried are the first of exprs, which set leaves out.
	carried []plan.Column
	set     expr.Set
	// positions maps the members of set to exprs.
	positions []int
}

// add returns the position of an expression, which it shares with an equal one.
func (r *row) add(e expr.Expr) int {
	if ref, ok := e.(*expr.Column); ok {
		if position := slices.IndexFunc(r.carried, func(column plan.Column) bool { return column.ID == ref.ID }); position >= 0 {
			return position
		}
	}
	if number := r.set.Index(e); number >= 0 && expr.VolatilityOf(e) != expr.Volatile {
		return r.positions[number]
	}
	return r.append(e)
}

// append gives an expression the next position.
func (r *row) append(e expr.Expr) int {
	if _, added := r.set.Add(e); added {
		r.positions = append(r.positions, len(r.exprs))
	}
	r.exprs = append(r.exprs, e)
	return len(r.exprs) - 1
}

func (r *row) addAll(exprs []expr.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = r.add(e)
	}
	return positions
}

func (r *row) types() []*vector.Type { return expr.TypesOf(r.exprs) }

// maxCarried bounds the columns that operators pass on, summed over a plan. In a chain
// of joins that each add one, it grows with the square of the length.
const maxCarried = 1_500_000

// carrying compiles a child for an operator that reads some expressions and passes
// the needed columns on. The returned row starts with those columns; the caller
// adds its expressions and evaluates it.
func (c *compiler) carrying(node plan.Node, hints []hint, reads []expr.Expr) (input relation, carried []plan.Column, r *row, err error) {
	input, err = c.input(node, hints, reads...)
	carried, _ = c.wanted(input.columns)
	c.carried += len(carried)
	if err == nil && c.carried > maxCarried {
		err = sqlerr.New(sqlerr.StatementTooComplex, "the plan's joins, sorts and windows carry more than %d columns in all", maxCarried)
	}
	return input, carried, &row{exprs: plan.Refs(carried), carried: carried}, err
}

func exprsOf(node plan.Node) []expr.Expr {
	pointers := node.Exprs()
	exprs := make([]expr.Expr, len(pointers))
	for i, e := range pointers {
		exprs[i] = *e
	}
	return exprs
}
