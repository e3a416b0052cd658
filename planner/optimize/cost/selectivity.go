package cost

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// The shares of rows that predicates are taken to keep where nothing is known.
const (
	rangeShare    = 1.0 / 3
	functionShare = 0.1
	nullShare     = 0.05
	otherShare    = 0.5
	// unmatchedShare is the least that an anti join is taken to keep.
	unmatchedShare = 0.1
)

// filter returns how many rows pass the conjuncts, and narrows the columns and tables that they test.
func (m *Model) filter(rows float64, conjuncts []expr.Expr) float64 {
	for _, conjunct := range conjuncts {
		share := m.Selectivity(conjunct)
		rows *= share
		m.narrow(conjunct, share)
		if ids := expr.Columns(conjunct); len(ids) > 0 && m.columns[ids[0]] != nil {
			origin := m.columns[ids[0]]().table
			origin.kept = max(1, origin.kept*share)
		}
	}
	return rows
}

// Share is the share of a scan's source that passes some of its filters.
func Share(scan *plan.Scan, filters []expr.Expr) float64 {
	read := rewrite.ColumnSet{}
	partial := &plan.Scan{Source: scan.Source, Filters: filters}
	read.AddRead(partial)
	partial.Output, _ = rewrite.Partition(slices.Concat(scan.Output, scan.FilterOnly), func(c plan.ScanColumn) bool { return read[c.ID] })
	return NewModel(partial).scanRows(partial) / clamp(sourceRows(scan.Source))
}

func (m *Model) narrow(conjunct expr.Expr, share float64) {
	switch e := conjunct.(type) {
	case *expr.InList:
		if c := m.find(e.Arg); c != nil && !e.Negated {
			c.domain = min(c.domain, float64(len(e.List)))
			c.guessed = false
		}
	case *expr.Compare:
		c := m.find(e.Left)
		if c == nil || len(expr.Columns(e.Right)) > 0 {
			return
		}
		c.domain = max(1, c.domain*share)
		switch bound, known := number(e.Right); {
		case e.Op == expr.Eq:
			c.domain, c.guessed = 1, false
		case known && (e.Op == expr.Lt || e.Op == expr.Le):
			c.high = max(c.low, min(c.high, bound))
		case known && (e.Op == expr.Gt || e.Op == expr.Ge):
			c.low = min(c.high, max(c.low, bound))
		}
	}
}

// Selectivity is the share of rows for which a predicate is true.
func (m *Model) Selectivity(predicate expr.Expr) float64 {
	switch e := predicate.(type) {
	case *expr.And:
		share := 1.0
		for _, arg := range e.Args {
			share *= m.Selectivity(arg)
		}
		return share
	case *expr.Or:
		share := 0.0
		for _, arg := range e.Args {
			share += (1 - share) * m.Selectivity(arg)
		}
		return share
	case *expr.Not:
		return complementIf(true, m.Selectivity(e.Arg))
	case *expr.IsNull:
		return complementIf(e.Negated, nullShare)
	case *expr.InList:
		return complementIf(e.Negated, min(1, float64(len(e.List))*m.equalShare(e.Arg)))
	case *expr.Compare:
		return m.compareShare(e)
	case *expr.Call:
		return functionShare
	}
	return otherShare
}

func complementIf(negated bool, share float64) float64 {
	if negated {
		return max(1-share, nullShare)
	}
	return share
}

// equalShare is the share of rows in which an expression has one given value.
func (m *Model) equalShare(e expr.Expr) float64 {
	c := m.find(e)
	switch {
	case c == nil:
		return 1.0 / categories
	case c.guessed:
		return 1 / min(c.domain, categories)
	}
	return 1 / c.domain
}

func (m *Model) compareShare(e *expr.Compare) float64 {
	switch e.Op {
	case expr.Eq, expr.NotDistinct, expr.Ne, expr.Distinct:
		share := m.equalShare(e.Left)
		if m.find(e.Right) != nil {
			share = min(share, m.equalShare(e.Right))
		}
		return complementIf(e.Op == expr.Ne || e.Op == expr.Distinct, share)
	}
	c := m.find(e.Left)
	bound, known := number(e.Right)
	if c == nil || !c.ranged || !known {
		return rangeShare
	}
	if c.low == c.high {
		return 1
	}
	share := min(max((bound-c.low)/(c.high-c.low), 0), 1)
	if e.Op == expr.Gt || e.Op == expr.Ge {
		share = 1 - share
	}
	return min(1, share+1/c.domain)
}

// JoinRows estimates a join from the rows of its sides.
func (m *Model) JoinRows(kind plan.JoinKind, left, right float64, keys []plan.JoinKey, rest []expr.Expr) float64 {
	share := m.Selectivity(&expr.And{Args: rest})
	pairs := left * right * share / m.keyDomain(keys, left, right)
	if hasInterval(rest) {
		pairs = min(pairs, intervalMatches*max(left, right))
	}
	switch kind {
	case plan.InnerJoin:
		return clamp(pairs)
	case plan.LeftJoin:
		return clamp(max(left, pairs))
	case plan.FullJoin:
		return clamp(max(left, right, pairs))
	case plan.SemiJoin:
		return clamp(left * share * m.matchedShare(keys, left, right))
	case plan.AntiJoin:
		return clamp(left * max(unmatchedShare, 1-share*m.matchedShare(keys, left, right)))
	}
	return left
}

// keyDomain is the number of values among which a pair of rows must agree. Keys
// that join the same two tables are one composite key of the smaller.
func (m *Model) keyDomain(keys []plan.JoinKey, leftRows, rightRows float64) float64 {
	type composite struct {
		small, large *table
		domain       float64
	}
	var composites []composite
	left, right := &table{leftRows, leftRows}, &table{rightRows, rightRows}
	for _, key := range keys {
		small, large := m.describe(key.Left, left), m.describe(key.Right, right)
		if small.table.rows > large.table.rows {
			small, large = large, small
		}
		// The smaller table may hold keys that the larger never uses, as a calendar does.
		domain := max(min(small.domain, large.domain), min(small.domain, small.table.kept), 1)
		if i := slices.IndexFunc(composites, func(c composite) bool { return c.small == small.table && c.large == large.table }); i >= 0 {
			composites[i].domain = max(composites[i].domain, domain, min(composites[i].domain*domain, small.table.rows))
		} else {
			composites = append(composites, composite{small.table, large.table, domain})
		}
	}
	product := 1.0
	for _, c := range composites {
		product = clamp(product * c.domain)
	}
	return product
}

// matchedShare is the share of left rows whose keys are among the right's.
func (m *Model) matchedShare(keys []plan.JoinKey, leftRows, rightRows float64) float64 {
	share := 1.0
	for _, key := range keys {
		left := m.describe(key.Left, &table{leftRows, leftRows})
		right := m.describe(key.Right, &table{rightRows, rightRows})
		present := min(1, min(rightRows, right.table.kept)/right.domain)
		share = min(share, present*min(1, right.domain/left.domain))
	}
	return share
}
