package sql

import (
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// PostgreSQL's limits on grouping.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
)

// groupParser expands a GROUP BY clause into sets as it reads it.
type groupParser struct {
	*parser
	clause *GroupBy
}

func (p *parser) groupBy() *GroupBy {
	if !p.at("group") {
		return nil
	}
	clause := &GroupBy{Pos: p.advance().pos()}
	p.expect("by")
	quantifier := p.acceptAny("distinct", "all")
	if quantifier == "all" && (!p.startsExpr(p.token) || p.atSparkClause()) {
		clause.All = true
		return clause
	}
	clause.Distinct = quantifier == "distinct"
	g := groupParser{p, clause}
	elements := list(p, g.element)
	switch {
	case p.accept("with", "rollup"):
		clause.Sets = g.rollup(slices.Concat(elements...))
	case p.accept("with", "cube"):
		clause.Sets = g.cube(slices.Concat(elements...))
	default:
		clause.Sets = g.product(elements)
	}
	return clause
}

// element reads one item of the clause and returns the sets that it stands for.
func (g groupParser) element() [][]int {
	defer g.ascend(g.descend())
	switch {
	case g.accept("(", ")"):
		return [][]int{{}}
	case g.at("rollup", "("):
		g.advance()
		return g.rollup(parenList(g.parser, g.unit))
	case g.at("cube", "("):
		g.advance()
		return g.cube(parenList(g.parser, g.unit))
	case g.accept("grouping", "sets"):
		var sets [][]int
		parenList(g.parser, func() bool {
			sets = append(sets, g.element()...)
			return g.allows(len(sets))
		})
		return sets
	}
	return [][]int{g.unit()}
}

// unit reads an expression, or several in parentheses that come and go together.
func (g groupParser) unit() []int {
	implicitRow := g.at("(")
	exprs := []Expr{g.expr()}
	if row, ok := exprs[0].(*Row); ok && implicitRow {
		exprs = row.Fields
	}
	indexes := make([]int, len(exprs))
	for i := range exprs {
		indexes[i] = len(g.clause.Exprs) + i
	}
	g.clause.Exprs = append(g.clause.Exprs, exprs...)
	return indexes
}

func (g groupParser) allows(sets int) bool {
	if sets > maxGroupingSets {
		g.fail(g.clause.Pos, sqlerr.New(sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
	}
	return g.err == nil
}

func (g groupParser) rollup(units [][]int) [][]int {
	if !g.allows(len(units) + 1) {
		return nil
	}
	var sets [][]int
	for n := len(units); n >= 0; n-- {
		sets = append(sets, slices.Concat(units[:n]...))
	}
	return sets
}

func (g groupParser) cube(units [][]int) [][]int {
	if len(units) > maxCubeElements {
		g.fail(g.clause.Pos, sqlerr.New(sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements))
		return nil
	}
	choices := make([][][]int, len(units))
	for i, unit := range units {
		choices[i] = [][]int{unit, nil}
	}
	return g.product(choices)
}

// product returns every way of joining one set from each element.
func (g groupParser) product(elements [][][]int) [][]int {
	sets := [][]int{{}}
	for _, element := range elements {
		if !g.allows(len(sets) * len(element)) {
			return nil
		}
		joined := make([][]int, 0, len(sets)*len(element))
		for _, set := range sets {
			if len(element) > 1 {
				set = slices.Clip(set)
			}
			for _, addition := range element {
				joined = append(joined, append(set, addition...))
			}
		}
		sets = joined
	}
	return sets
}
