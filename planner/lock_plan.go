package planner

import (
	"maps"
	"math"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// carryFingerprints computes the fingerprints of a scan's rows, and makes every node up to the root yield them.
func (b *Binder) carryFingerprints(root *plan.Node, s *lockedScan) error {
	path := pathTo(root, s.scan)
	if isPadded(path) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", s.clause.Strength)
	}
	if s.lock == nil {
		return nil
	}
	columns := plan.Refs(s.scan.Columns())
	s.content = b.IDs.NewColumn("row", vector.Int64Type)
	s.key = s.content
	items := []plan.Item{{Column: s.content, Expr: fingerprintOf(columns)}}
	if s.lock.Key != nil {
		s.key = b.IDs.NewColumn("key", vector.Int64Type)
		var key []expr.Expr
		for _, column := range s.lock.Key {
			key = append(key, columns[column])
		}
		items = append(items, plan.Item{Column: s.key, Expr: fingerprintOf(key)})
	}
	for _, node := range path {
		if project, ok := (*node).(*plan.Project); ok {
			for _, item := range items {
				project.Items = append(slices.Clip(project.Items), plan.Item{Column: item.Column, Expr: item.Ref()})
			}
		}
	}
	*path[len(path)-1] = rewrite.Extended(s.scan, items...)
	return nil
}

// pathTo points at the nodes from the root down to one of them.
func pathTo(root *plan.Node, wanted plan.Node) []*plan.Node {
	if *root == wanted {
		return []*plan.Node{root}
	}
	for _, input := range (*root).Inputs() {
		if below := pathTo(input, wanted); below != nil {
			return slices.Insert(below, 0, root)
		}
	}
	return nil
}

// isPadded reports whether an outer join on a path may put NULLs in the place of its end, which no condition then drops.
func isPadded(path []*plan.Node) bool {
	rejected := rewrite.ColumnSet{}
	for i, node := range path[:len(path)-1] {
		switch node := (*node).(type) {
		case *plan.Filter:
			maps.Copy(rejected, rewrite.UntrueWhenNull(node.Predicate))
		case *plan.Join:
			side := path[i+1]
			pads := node.Kind == plan.FullJoin || (node.Kind == plan.LeftJoin || node.Kind == plan.AsOfLeftJoin) && side == &node.Right ||
				node.Kind == plan.RightJoin && side == &node.Left
			if pads && !slices.ContainsFunc((*side).Columns(), func(c plan.Column) bool { return rejected[c.ID] }) {
				return true
			}
			if node.Kind == plan.InnerJoin {
				maps.Copy(rejected, rewrite.UntrueWhenNull(node.Condition))
			}
		}
	}
	return false
}

var fingerprint = &expr.Function{
	Name: "fingerprint", SeesNulls: true, Infallible: true,
	Kernel: func(*expr.Env, *expr.Call) (expr.Kernel, error) {
		return func(out *vector.Vector, args []*vector.Vector) error {
			keys.Fingerprints(vector.Values[uint64](out), args, out.Len())
			return nil
		}, nil
	},
}

func fingerprintOf(columns []expr.Expr) expr.Expr {
	return &expr.Call{Func: fingerprint, Args: columns, Typ: vector.Int64Type}
}

// admitted keeps the rows that every lock admits.
func (scans lockedScans) admitted(node plan.Node) plan.Node {
	for _, s := range scans {
		if s.lock.Admits != nil {
			node = s.filter("can_lock", node, s.lock.Admits)
		}
	}
	return node
}

// taken locks the rows that pass.
func (scans lockedScans) taken(node plan.Node) plan.Node {
	for _, s := range scans {
		node = s.filter("lock", node, func(row LockedRow) bool {
			s.lock.Take(row)
			return true
		})
	}
	return node
}

// filter is volatile, so that it stays where it is.
func (s *lockedScan) filter(name string, input plan.Node, keeps func(LockedRow) bool) plan.Node {
	kernel := func(out *vector.Vector, args []*vector.Vector) error {
		kept := vector.Values[bool](out)
		contents := vector.Values[uint64](args[1])
		for row, key := range vector.Values[uint64](args[0]) {
			kept[row] = args[0].IsNull(row) || keeps(LockedRow{key, contents[row]})
		}
		return nil
	}
	function := &expr.Function{
		Name: name, Volatility: expr.Volatile, SeesNulls: true,
		Kernel: func(*expr.Env, *expr.Call) (expr.Kernel, error) { return kernel, nil },
	}
	return &plan.Filter{Input: input, Predicate: &expr.Call{Func: function, Args: []expr.Expr{s.key.Ref(), s.content.Ref()}, Typ: vector.BoolType}}
}

// rowsReached is how many rows a limit with an offset reads, or nil. The limit itself refuses negative numbers.
func rowsReached(limit *plan.Limit) expr.Expr {
	if limit.Count == nil {
		return nil
	}
	add := func(out *vector.Vector, args []*vector.Vector) error {
		offsets := vector.Values[int64](args[1])
		for row, count := range vector.Values[int64](args[0]) {
			offset := max(offsets[row], 0)
			vector.Values[int64](out)[row] = min(max(count, 0), math.MaxInt64-offset) + offset
		}
		return nil
	}
	function := &expr.Function{Name: "rows_reached", Kernel: func(*expr.Env, *expr.Call) (expr.Kernel, error) { return add, nil }}
	offset := &expr.Coalesce{Args: []expr.Expr{limit.Offset, expr.Const(vector.Int64Value(0))}}
	return &expr.Call{Func: function, Args: []expr.Expr{limit.Count, offset}, Typ: vector.Int64Type}
}
