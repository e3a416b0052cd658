// Package joinorder orders joins by estimated cost. It is not a supported API.
//
// A region of adjacent joins is flattened into a graph of relations. Equalities
// between columns form classes, so that a = b and b = c also join a with c. The
// right side of a left, semi, anti, mark or single join is an attachment: a
// relation that joins by its own condition, anywhere above the relations that the
// condition reads.
//
// Large graphs are first shrunk by joining greedily. Dynamic programming over
// the connected subsets then finds the best bushy order for what remains.
package joinorder

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxRelations is the size of the largest region. Joins beyond it form regions of their own.
const maxRelations = 256

// set holds indexes of relations.
type set [maxRelations / 64]uint64

func only(i int) (s set) {
	s[i/64] = 1 << (i % 64)
	return s
}

func (s set) union(o set) set { return set{s[0] | o[0], s[1] | o[1], s[2] | o[2], s[3] | o[3]} }
func (s set) minus(o set) set { return set{s[0] &^ o[0], s[1] &^ o[1], s[2] &^ o[2], s[3] &^ o[3]} }
func (s set) meets(o set) bool {
	return s[0]&o[0]|s[1]&o[1]|s[2]&o[2]|s[3]&o[3] != 0
}
func (s set) has(i int) bool    { return s[i/64]>>(i%64)&1 != 0 }
func (s set) covers(o set) bool { return o.minus(s) == set{} }

type relation struct {
	node plan.Node
	// attachment is the join whose right side this is, unless that is an inner join.
	attachment *attachment
}

type attachment struct {
	join *plan.Join
	keys []plan.JoinKey
	rest []expr.Expr
	// left is all that the join had on its left, and needs what it cannot do without.
	left, needs set
}

type predicate struct {
	expr  expr.Expr
	reads set
}

// class is columns that all equal each other.
type class struct {
	members   []member
	relations set
}

type member struct {
	column *expr.Column
	owner  int
}

type graph struct {
	model      *cost.Model
	stopped    func() bool
	relations  []relation
	owners     map[expr.ColumnID]int
	conjuncts  []expr.Expr
	predicates []predicate
	classes    []*class
	classOf    map[expr.ColumnID]*class
	joins      int
}

// Plan orders every region of joins in a plan that has no right or dependent joins.
// Once stopped reports true, the result is of no use.
func Plan(root plan.Node, stopped func() bool) plan.Node {
	if !rewrite.AnyNode(root, isReorderable) {
		return root
	}
	model := cost.NewModel(root)
	var takeOver func(plan.Node) plan.Node
	takeOver = func(node plan.Node) plan.Node {
		if stopped() {
			return node
		}
		if !isReorderable(node) {
			return nil
		}
		g := &graph{model: model, stopped: stopped, classOf: map[expr.ColumnID]*class{}, owners: map[expr.ColumnID]int{}}
		g.flatten(node, func(leaf plan.Node) plan.Node { return model.Visit(leaf, takeOver) })
		g.connect()
		if best := g.search(); best != nil {
			return g.build(best)
		}
		return node
	}
	return model.Visit(root, takeOver)
}

func isReorderable(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Join:
		return node.Kind != plan.FullJoin && !rewrite.AnyExpr(node, rewrite.IsVolatile)
	case *plan.Filter:
		return !rewrite.IsVolatile(node.Predicate) && isReorderable(node.Input)
	}
	return false
}

// flatten adds a node's relations and conjuncts to the graph, and returns the relations.
func (g *graph) flatten(node plan.Node, visit func(plan.Node) plan.Node) set {
	if !isReorderable(node) || g.joins == maxRelations-1 {
		return g.add(relation{node: visit(node)})
	}
	if filter, ok := node.(*plan.Filter); ok {
		relations := g.flatten(filter.Input, visit)
		g.conjuncts = append(g.conjuncts, expr.Conjuncts(filter.Predicate)...)
		return relations
	}
	join := node.(*plan.Join)
	g.joins++
	if join.Kind == plan.InnerJoin {
		relations := g.flatten(join.Left, visit).union(g.flatten(join.Right, visit))
		g.conjuncts = append(g.conjuncts, expr.Conjuncts(join.Condition)...)
		return relations
	}
	a := &attachment{join: join}
	a.keys, a.rest = g.model.Origins.SplitKeys(join)
	a.left = g.flatten(join.Left, visit)
	for _, e := range join.Exprs() {
		a.needs = a.needs.union(g.readBy(*e))
	}
	if join.Kind == plan.MarkJoin {
		g.owners[join.Mark.ID] = len(g.relations)
	}
	return a.left.union(g.add(relation{node: visit(join.Right), attachment: a}))
}

func (g *graph) add(r relation) set {
	for _, c := range r.node.Columns() {
		g.owners[c.ID] = len(g.relations)
	}
	g.relations = append(g.relations, r)
	return only(len(g.relations) - 1)
}

// readBy returns the relations, of those added so far, whose columns e reads.
func (g *graph) readBy(e expr.Expr) (relations set) {
	for _, id := range expr.Columns(e) {
		if owner, ok := g.owners[id]; ok {
			relations = relations.union(only(owner))
		}
	}
	return relations
}

// connect sorts the conjuncts into classes and other predicates, and settles where attachments may go.
func (g *graph) connect() {
	for _, conjunct := range g.conjuncts {
		if left, right, ok := g.asEquality(conjunct); ok {
			g.equate(left, right)
			continue
		}
		reads := g.readBy(conjunct)
		if reads == (set{}) {
			reads = only(0)
		}
		g.predicates = append(g.predicates, predicate{conjunct, reads})
	}
	for i, r := range g.relations {
		if r.attachment != nil {
			g.settle(r.attachment, only(i))
		}
	}
}

// settle keeps a join where it was if nothing says where else it belongs, or if
// on other rows it could raise a cardinality violation.
func (g *graph) settle(a *attachment, self set) {
	if a.needs == (set{}) {
		// An uncorrelated subquery goes with the relations that it is compared with.
		if i := slices.IndexFunc(g.predicates, func(p predicate) bool { return p.reads.meets(self) }); i >= 0 {
			if others := g.predicates[i].reads.minus(self); a.left.covers(others) {
				a.needs = others
			}
		}
	} else if a.join.Kind == plan.SingleJoin {
		a.needs = a.left
	}
	if a.needs == (set{}) {
		a.needs = a.left
	}
}

func (g *graph) asEquality(e expr.Expr) (left, right *expr.Column, ok bool) {
	compare, ok := e.(*expr.Compare)
	if !ok || compare.Op != expr.Eq {
		return nil, nil, false
	}
	left, leftOK := compare.Left.(*expr.Column)
	right, rightOK := compare.Right.(*expr.Column)
	return left, right, leftOK && rightOK && g.owners[left.ID] != g.owners[right.ID] &&
		g.relations[g.owners[left.ID]].attachment == nil && g.relations[g.owners[right.ID]].attachment == nil
}

func (g *graph) equate(left, right *expr.Column) {
	into, from := g.enter(left), g.enter(right)
	if into == from {
		return
	}
	into.members = append(into.members, from.members...)
	into.relations = into.relations.union(from.relations)
	for _, m := range from.members {
		g.classOf[m.column.ID] = into
	}
	g.classes = slices.DeleteFunc(g.classes, func(c *class) bool { return c == from })
}

// enter returns a column's class, which may be new.
func (g *graph) enter(column *expr.Column) *class {
	if g.classOf[column.ID] == nil {
		owner := g.owners[column.ID]
		g.classOf[column.ID] = &class{members: []member{{column, owner}}, relations: only(owner)}
		g.classes = append(g.classes, g.classOf[column.ID])
	}
	return g.classOf[column.ID]
}
