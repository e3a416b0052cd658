package sparksql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Query spells an optimized plan. Each node is a SELECT over its inputs, and each
// column is named after its ID, so that no name is ever ambiguous.
func (s *Statement) Query(root plan.Node) string {
	columns := root.Columns()
	items := make([]string, len(columns))
	for i, c := range columns {
		if holdsTime(c.Type) {
			s.f.Refuse("a column of type %s", c.Type)
		}
		items[i] = fmt.Sprintf("%s AS r%d", s.f.CastTo(s.column(c.ID), c.Type), i)
	}
	return selecting(items...) + s.from(root)
}

// holdsTime reports whether Spark would see a string where we hold a number.
func holdsTime(t *vector.Type) bool {
	return t.Kind == vector.Time || slices.ContainsFunc(t.Fields, func(f vector.Field) bool { return holdsTime(f.Type) })
}

// selecting gives a relation without columns one, since Spark needs it.
func selecting(items ...string) string {
	return "SELECT " + cmp.Or(strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ", "), "1")
}

func (s *Statement) subquery(n plan.Node) string { return "(" + s.node(n) + ")" }
func (s *Statement) from(n plan.Node) string     { return " FROM " + s.subquery(n) }

func (s *Statement) as(value string, c plan.Column) string { return value + " AS " + s.column(c.ID) }

func (s *Statement) items(items []plan.Item) string {
	return joined(items, func(item plan.Item) string { return s.as(s.Expr(item.Expr), item.Column) })
}

func (s *Statement) where(conditions ...expr.Expr) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + s.f.Infix("AND", conditions...)
}

func (s *Statement) node(node plan.Node) string {
	for _, t := range comparedTypes(node) {
		s.f.checkCompared(t)
	}
	switch n := node.(type) {
	case *plan.Scan:
		return s.scan(n)
	case *plan.Values:
		return s.values(n)
	case *plan.Filter:
		return "SELECT *" + s.from(n.Input) + s.where(n.Predicate)
	case *plan.Project:
		return selecting(s.items(n.Items)) + s.from(n.Input)
	case *plan.Sort:
		return "SELECT *" + s.from(n.Input) + s.orderBy(n.Keys)
	case *plan.TopN:
		return fmt.Sprintf("SELECT *%s%s LIMIT %d OFFSET %d", s.from(n.Input), s.orderBy(n.Keys), n.Count, n.Offset)
	case *plan.Limit:
		return "SELECT *" + s.from(n.Input) + s.bound(" LIMIT ", n.Count) + s.bound(" OFFSET ", n.Offset)
	case *plan.Join:
		return s.join(n)
	case *plan.Aggregate:
		return s.aggregate(n)
	case *plan.Window:
		return s.window(n)
	case *plan.SetOp:
		return s.setOperation(n)
	case *plan.With:
		// Nothing volatile is ever sent, so each reader may have a copy.
		s.ctes[n.ID] = n.Definition
		return s.node(n.Body)
	case *plan.CTEScan:
		defined := s.ctes[n.ID].Columns()
		items := make([]string, len(n.Output))
		for i, c := range n.Output {
			items[i] = s.as(s.column(defined[n.Positions[i]].ID), c)
		}
		return selecting(items...) + s.from(s.ctes[n.ID])
	case *plan.RecursiveUnion:
		return s.f.Refuse("a recursive query")
	case *plan.Sample:
		return s.f.Refuse("TABLESAMPLE")
	}
	return s.f.Refuse("a set-returning function")
}

func (s *Statement) scan(n *plan.Scan) string {
	if constants, ok := n.Source.(*plan.Constants); ok {
		rows := s.values(constants.AsValues(slices.Concat(n.Output, n.FilterOnly)))
		return selecting(s.ColumnList(n.Columns())) + " FROM (" + rows + ")" + s.where(n.Filters...)
	}
	table, ok := n.Source.(*plan.DeltaTable)
	if !ok {
		return s.f.Refuse("a query that mixes Delta tables with files or catalog tables")
	}
	read := joined(slices.Concat(n.Output, n.FilterOnly), func(c plan.ScanColumn) string {
		if holdsTime(c.Type) {
			s.f.Refuse("a column of type %s", c.Type)
		}
		return s.as(sql.QuoteSparkIdent(table.Schema[c.Field].Name), c.Column)
	})
	pinned := fmt.Sprintf("%s FROM %s VERSION AS OF %d", selecting(read), s.Table(table.Snapshot.Table.Root), table.Snapshot.Version)
	return selecting(s.ColumnList(n.Columns())) + " FROM (" + pinned + ")" + s.where(n.Filters...)
}

func (s *Statement) values(n *plan.Values) string {
	if len(n.Rows) == 0 {
		return selecting(joined(n.Output, func(c plan.Column) string { return s.as(s.Expr(expr.Null(c.Type)), c) })) + " WHERE false"
	}
	rows := joined(n.Rows, func(row []expr.Expr) string { return "(" + cmp.Or(s.f.List(row...), "1") + ")" })
	return "SELECT * FROM VALUES " + rows + " AS v(" + cmp.Or(s.ColumnList(n.Output), "one") + ")"
}

func (s *Statement) orderBy(keys []plan.SortKey) string {
	if len(keys) == 0 {
		return ""
	}
	return " ORDER BY " + joined(keys, func(key plan.SortKey) string {
		// The cast keeps a constant from being read as a position.
		return s.f.CastTo(s.Expr(key.Expr), key.Expr.Type()) +
			map[bool]string{true: " DESC"}[key.Descending] + map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.NullsFirst]
	})
}

func (s *Statement) bound(keyword string, count expr.Expr) string {
	if count == nil || expr.IsNullConstant(count) {
		return ""
	}
	return keyword + s.f.CastTo(s.Expr(count), vector.Int32Type)
}

func (s *Statement) setOperation(n *plan.SetOp) string {
	branches := make([]string, len(n.Branches))
	for i, branch := range n.Branches {
		items := make([]string, len(n.Output))
		for j, c := range branch.Columns() {
			items[j] = s.as(s.column(c.ID), n.Output[j])
		}
		branches[i] = selecting(items...) + s.from(branch)
	}
	return strings.Join(branches, " "+n.Kind.String()+map[bool]string{true: " ALL"}[n.All]+" ")
}

var joinKeywords = map[plan.JoinKind]string{
	plan.InnerJoin: "JOIN", plan.LeftJoin: "LEFT JOIN", plan.RightJoin: "RIGHT JOIN", plan.FullJoin: "FULL JOIN",
	plan.SemiJoin: "SEMI JOIN", plan.AntiJoin: "ANTI JOIN", plan.RightSemiJoin: "SEMI JOIN", plan.RightAntiJoin: "ANTI JOIN",
}

func (s *Statement) join(n *plan.Join) string {
	conditions := []expr.Expr{cmp.Or[expr.Expr](n.Condition, expr.Bool(true))}
	for _, key := range n.Keys {
		op := map[bool]expr.CompareOp{true: expr.NotDistinct, false: expr.Eq}[key.NullsEqual]
		conditions = append(conditions, &expr.Compare{Op: op, Left: key.Left, Right: key.Right})
	}
	left := s.subquery(n.Left)
	right := s.subquery(n.Right)
	kept := s.ColumnList(n.Left.Columns())
	matches := func(also ...expr.Expr) string {
		return " FROM " + right + s.where(slices.Concat(conditions, also)...) + ")"
	}
	switch n.Kind {
	case plan.SingleJoin:
		scalars := joined(n.Right.Columns(), func(c plan.Column) string { return s.as("(SELECT "+s.column(c.ID)+matches(), c) })
		return selecting(kept, scalars) + " FROM " + left
	case plan.MarkJoin:
		mark := "EXISTS (SELECT 1" + matches()
		if n.Test != nil {
			mark = "CASE WHEN EXISTS (SELECT 1" + matches(n.Test) + " THEN true WHEN EXISTS (SELECT 1" +
				matches(&expr.IsNull{Arg: n.Test}) + " THEN NULL ELSE false END"
		}
		return selecting(kept, s.as(mark, n.Mark)) + " FROM " + left
	case plan.AsOfJoin, plan.AsOfLeftJoin:
		s.f.Refuse("ASOF JOIN")
	case plan.RightSemiJoin, plan.RightAntiJoin:
		left, right = right, left
	}
	return selecting(s.ColumnList(n.Columns())) + " FROM " + left + " " + joinKeywords[n.Kind] + " " + right + " ON " + s.f.Infix("AND", conditions...)
}
