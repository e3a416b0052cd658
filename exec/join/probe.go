package join

import (
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// prober is one worker's side of a join: it turns pairs into the rows of the join's kind.
type prober struct {
	*table
	next   pipeline.Consumer
	out    *output
	search *search
	// inUnknowns is made when first needed.
	inUnknowns *unknownSearch

	// found says which rows of the batch have a match, and unknown which others have a mark of NULL.
	found, unknown      []bool
	selection, partners []int32
}

func (t *table) newProber(w *pipeline.Worker, next pipeline.Consumer) (p *prober, err error) {
	p = &prober{table: t, next: next, out: t.newOutput()}
	if p.search, err = t.newSearch(w.Context(), t.residual); err != nil || len(t.ranges) == 0 {
		return p, err
	}
	p.search.narrower, err = t.newNarrower()
	return p, err
}

// probeWhole is the operator for a table that has all the build rows.
func (t *table) probeWhole(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	p, err := t.newProber(w, next)
	return func(batch *vector.Batch) error {
		if err := p.match(batch); err != nil {
			return err
		}
		return p.conclude(batch)
	}, err
}

func cleared(flags []bool, n int) []bool {
	flags = keys.Sized(flags, n)
	clear(flags)
	return flags
}

// match yields the pairs of a batch if they may be several for a row, and notes what else conclude needs.
func (p *prober) match(batch *vector.Batch) error {
	p.found = cleared(p.found, batch.Rows)
	if err := p.search.seekAll(batch); err != nil {
		return err
	}
	switch p.Kind {
	case plan.SemiJoin, plan.AntiJoin:
		return p.search.firstPairs(batch, p.found, nil)
	case plan.MarkJoin:
		if err := p.search.firstPairs(batch, p.found, nil); err != nil {
			return err
		}
		return p.findUnknown(batch)
	case plan.RightSemiJoin, plan.RightAntiJoin:
		return p.markBuildRows(batch)
	case plan.SingleJoin:
		p.clearPartners(batch)
		return p.search.eachPair(batch, p.takeOnlyPartners)
	case plan.AsOfJoin, plan.AsOfLeftJoin:
		p.clearPartners(batch)
		return p.search.firstPairs(batch, p.found, p.partners)
	}
	outer := p.yieldsUnmatchedProbe()
	return p.search.eachPair(batch, func(probe, build []int32) error {
		if outer {
			setFlags(p.found, probe)
		}
		if p.matched != nil {
			for _, row := range build {
				p.mark(row)
			}
		}
		return p.emitPairs(batch, probe, build)
	})
}

// conclude yields what depends on all of a row's matches.
func (p *prober) conclude(batch *vector.Batch) error {
	switch p.Kind {
	case plan.SemiJoin:
		return p.emitProbeRows(batch, true)
	case plan.AntiJoin, plan.LeftJoin, plan.FullJoin:
		return p.emitProbeRows(batch, false)
	case plan.MarkJoin:
		mark := p.out.buildColumn(0)
		vector.View(mark, vector.BoolType, p.found)
		if p.Test != nil {
			mark.Nulls = p.unknown
		}
	case plan.AsOfJoin:
		return p.emitPartners(batch)
	case plan.SingleJoin, plan.AsOfLeftJoin:
		for i, position := range p.Build.Output {
			keys.GatherOrNull(p.out.buildColumn(i), p.rows.Columns[position], p.partners)
		}
	default:
		return nil
	}
	p.out.wholeProbe(batch)
	return p.next.Push(&p.out.batch)
}

func (p *prober) emitPairs(batch *vector.Batch, probe, build []int32) error {
	p.out.gatherProbe(batch, probe)
	p.out.gatherBuild(build)
	return p.next.Push(&p.out.batch)
}

// emitPartners yields the rows that have a partner.
func (p *prober) emitPartners(batch *vector.Batch) error {
	p.selection = keys.SelectFlags(p.selection, p.found, true)
	if len(p.selection) == 0 {
		return nil
	}
	return p.emitPairs(batch, p.selection, keys.Pick(p.partners, p.partners, p.selection))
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

// markBuildRows serves the joins that yield only build rows, and avoids meeting a marked one again.
func (p *prober) markBuildRows(batch *vector.Batch) error {
	s := p.search
	if p.residual == nil && !s.single {
		s.loops = false
		// Whoever marks the first row of a run marks the rest.
		for i, at := range s.at {
			if at < s.end[i] && p.mark(s.members[at]) {
				s.at[i]++
			} else {
				s.end[i] = at
			}
		}
	}
	return s.eachPair(batch, func(_, build []int32) error {
		for _, row := range build {
			p.mark(row)
		}
		if s.skip != nil {
			for _, row := range build {
				p.unmatched.remove(row)
			}
		}
		return nil
	})
}

func (p *prober) clearPartners(batch *vector.Batch) {
	p.partners = keys.Sized(p.partners, batch.Rows)
	fill(p.partners, -1)
}

func (p *prober) takeOnlyPartners(probe, build []int32) error {
	for i, row := range probe {
		if p.found[row] {
			return secondMatch()
		}
		p.found[row] = true
		p.partners[row] = build[i]
	}
	return nil
}

func secondMatch() error {
	return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
}
