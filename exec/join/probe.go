package join

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// prober is one worker's side of a join: it turns pairs into the rows of the join's kind.
type prober struct {
	*table
	ctx    context.Context
	next   pipeline.Consumer
	out    *output
	search *search
	// The searches for pairs whose test is NULL are made when first needed.
	inAnyRow, inNullTest *search

	found     []bool
	selection []int32
}

func (t *table) newProber(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	s, err := t.newSearch(w.Context(), t.matches, t.residual)
	p := &prober{table: t, ctx: w.Context(), next: next, out: t.newOutput(), search: s}
	switch t.Kind {
	case plan.SemiJoin, plan.AntiJoin:
		return p.pushFilter, err
	case plan.RightSemiJoin, plan.RightAntiJoin:
		return p.pushMarking, err
	case plan.MarkJoin:
		return p.pushMark, err
	case plan.SingleJoin:
		return p.pushSingle, err
	}
	return p.pushPairs, err
}

func (p *prober) clearFound(batch *vector.Batch) {
	p.found = keys.Sized(p.found, batch.Rows)
	clear(p.found)
}

// pushPairs serves inner and outer joins.
func (p *prober) pushPairs(batch *vector.Batch) error {
	outer := p.yieldsUnmatchedProbe()
	if outer {
		p.clearFound(batch)
	}
	err := p.search.all(batch).run(batch, func(probe, build []int32) error {
		if outer {
			setFlags(p.found, probe)
		}
		if p.matched != nil {
			for _, row := range build {
				p.mark(row)
			}
		}
		p.out.gatherProbe(batch, probe)
		p.out.gatherBuild(build)
		return p.next.Push(&p.out.batch)
	})
	if err != nil || !outer {
		return err
	}
	return p.emitProbeRows(batch, false)
}

func (p *prober) emitProbeRows(batch *vector.Batch, found bool) error {
	p.selection = keys.SelectFlags(p.selection, p.found, found)
	if len(p.selection) == 0 {
		return nil
	}
	p.out.gatherProbe(batch, p.selection)
	p.out.nullBuild()
	return p.next.Push(&p.out.batch)
}

// pushFilter serves semi and anti joins.
func (p *prober) pushFilter(batch *vector.Batch) error {
	p.clearFound(batch)
	if err := p.search.all(batch).exists(batch, p.found); err != nil {
		return err
	}
	return p.emitProbeRows(batch, p.Kind == plan.SemiJoin)
}

// pushMarking serves the joins that yield only build rows. Without a condition,
// a row that meets a marked partner stops: whoever marked that one goes on
// along the chain, so each build row is visited about once.
func (p *prober) pushMarking(batch *vector.Batch) error {
	p.clearFound(batch)
	stops := p.residual == nil
	return p.search.all(batch).run(batch, func(probe, build []int32) error {
		for i, row := range probe {
			if !p.found[row] && !p.mark(build[i]) {
				p.found[row] = stops
			}
		}
		p.search.retire(p.found)
		return nil
	})
}

func (p *prober) pushSingle(batch *vector.Batch) error {
	partners := keys.Sized(p.selection, batch.Rows)
	for row := range partners {
		partners[row] = -1
	}
	p.selection = partners
	err := p.search.all(batch).run(batch, func(probe, build []int32) error {
		for i, row := range probe {
			if partners[row] >= 0 {
				return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
			}
			partners[row] = build[i]
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.out.wholeProbe(batch)
	for i, position := range p.Build.Output {
		keys.GatherOrNull(p.out.buildColumn(i), p.rows.Columns[position], partners)
	}
	return p.next.Push(&p.out.batch)
}

func (p *prober) pushMark(batch *vector.Batch) error {
	mark := p.out.buildColumn(0)
	mark.Reset(vector.BoolType, batch.Rows)
	p.found = vector.Values[bool](mark)
	clear(p.found)
	if err := p.search.all(batch).exists(batch, p.found); err != nil {
		return err
	}
	if p.Test != nil {
		if err := p.findUnknown(batch, mark.WritableNulls()); err != nil {
			return err
		}
	}
	p.out.wholeProbe(batch)
	return p.next.Push(&p.out.batch)
}

// findUnknown flags the rows without a true test that have a pair whose test is NULL.
func (p *prober) findUnknown(batch *vector.Batch, unknown []bool) error {
	p.selection = keys.SelectFlags(p.selection, p.found, false)
	if p.TestKeys != nil {
		complete := func(row int32) bool {
			return !slices.ContainsFunc(p.TestKeys, func(key Key) bool { return batch.Columns[key.Probe].IsNull(int(row)) })
		}
		if err := p.seekUnknown(&p.inNullTest, p.nullTest, batch, unknown); err != nil {
			return err
		}
		p.selection = slices.DeleteFunc(p.selection, complete)
	}
	return p.seekUnknown(&p.inAnyRow, p.anyRow, batch, unknown)
}

func (p *prober) seekUnknown(s **search, indexOf func() (*index, error), batch *vector.Batch, unknown []bool) error {
	if len(p.selection) == 0 {
		return nil
	}
	if *s == nil {
		x, err := indexOf()
		if err != nil {
			return err
		}
		if *s, err = p.newSearch(p.ctx, x, both(p.Condition, &expr.IsNull{Arg: p.Test})); err != nil {
			return err
		}
	}
	(*s).cursor.rows = append((*s).cursor.rows[:0], p.selection...)
	return (*s).exists(batch, unknown)
}
