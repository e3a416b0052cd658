package join

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

func allBlocks(p *spill.Partitions) (blocks []spill.Block) {
	for part := range p.Parts {
		blocks = append(blocks, p.Parts[part].Blocks...)
	}
	return blocks
}

// inParts divides the probe side as the build side is, and joins each pair of parts.
func (j *Join) inParts(ctx context.Context, store *spill.Store, probe pipeline.Producer, build *spill.Partitions, sink pipeline.Sink) error {
	probeKeys, _ := positions(j.Keys)
	probeParts := &spill.Partitions{Keys: probeKeys, Level: build.Level, Put: store.Append, Query: j.Query}
	if err := pipeline.Collect(ctx, j.Query, probe, probeParts); err != nil {
		return err
	}
	total := spill.Rows(allBlocks(build))
	for part := range keys.Partitions {
		left, right := probeParts.Parts[part].Blocks, build.Parts[part].Blocks
		if len(left) == 0 && !j.yieldsUnmatchedBuild() {
			continue
		}
		var err error
		if spill.Rows(right) > total/2 {
			// Most of these share one key.
			err = j.undivided(ctx, store, store.Producer(left), right, sink)
		} else {
			err = j.run(ctx, store.Producer(left), store.Producer(right), sink, build.Level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// undivided joins build rows on disk that their Keys do not divide.
func (j *Join) undivided(ctx context.Context, store *spill.Store, probe pipeline.Producer, build []spill.Block, sink pipeline.Sink) error {
	if j.testsEquality() {
		return j.markInParts(ctx, store, probe, build, sink)
	}
	return j.sweep(ctx, store, probe, build, sink)
}

// markInParts serves IN with a subquery on disk. A NULL has partners in every part, so the true marks are found
// first, by parts. The other rows then only have to tell NULL from false: those that have all their
// keys by the build rows that do not, and the rest by all.
func (j *Join) markInParts(ctx context.Context, store *spill.Store, probe pipeline.Producer, build []spill.Block, sink pipeline.Sink) error {
	partialBuild, err := j.withNullTest(ctx, store, build)
	if err != nil {
		return err
	}
	exact := &Join{
		Query: j.Query, Profile: j.Profile, Kind: j.Kind, Probe: j.Probe, Build: j.Build,
		Keys: slices.Concat(j.Keys, j.TestKeys), Condition: j.Condition, Ranges: j.Ranges,
	}
	exact.Probe.Output = keys.Positions(len(j.Probe.Types))
	var complete *shelf
	if len(partialBuild) > 0 {
		complete = newShelf(j.Query, store)
	}
	partial := newShelf(j.Query, store)
	if err := exact.run(ctx, probe, store.Producer(build), pipeline.Through(sink, j.shelveUnmarked(complete, partial)), 0); err != nil {
		return err
	}
	rest := *j
	rest.neverTrue = true
	settle := func(rows *shelf, against []spill.Block) error {
		blocks, err := rows.finish()
		if err != nil || len(blocks) == 0 {
			return err
		}
		return rest.sweep(ctx, store, store.Producer(blocks), against, sink)
	}
	if complete != nil {
		if err := settle(complete, partialBuild); err != nil {
			return err
		}
	}
	return settle(partial, build)
}

// withNullTest copies the build rows that have a NULL among the TestKeys.
func (j *Join) withNullTest(ctx context.Context, store *spill.Store, build []spill.Block) ([]spill.Block, error) {
	_, tested := positions(j.TestKeys)
	kept := newShelf(j.Query, store)
	err := store.Producer(build)(ctx, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
		var labels, rows []int32
		return pipeline.ConsumerFunc(func(batch *vector.Batch) error {
			labels = nullPatterns(labels, batch, tested)
			rows = rows[:0]
			for row, pattern := range labels {
				if pattern != 0 {
					rows = append(rows, int32(row))
				}
			}
			return kept.add(w, batch, rows)
		}), nil
	}))
	if err != nil {
		return nil, err
	}
	return kept.finish()
}

// shelveUnmarked takes all the probe columns and a mark that is never NULL, and yields the rows whose mark is final.
// That of a complete row is if there is no shelf for those.
func (j *Join) shelveUnmarked(complete, partial *shelf) pipeline.Operator {
	tested, _ := positions(j.TestKeys)
	columns := len(j.Probe.Types)
	output := append(slices.Clip(j.Probe.Output), columns)
	return func(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		var labels, final, completeRows, partialRows []int32
		var view, out vector.Batch
		return func(batch *vector.Batch) error {
			labels = nullPatterns(labels, batch, tested)
			final, completeRows, partialRows = final[:0], completeRows[:0], partialRows[:0]
			for row, marked := range vector.Values[bool](batch.Columns[columns]) {
				switch {
				case marked, labels[row] == 0 && complete == nil:
					final = append(final, int32(row))
				case labels[row] == 0:
					completeRows = append(completeRows, int32(row))
				default:
					partialRows = append(partialRows, int32(row))
				}
			}
			unmarked := &vector.Batch{Columns: batch.Columns[:columns], Rows: batch.Rows}
			if err := cmp.Or(complete.add(w, unmarked, completeRows), partial.add(w, unmarked, partialRows)); err != nil || len(final) == 0 {
				return err
			}
			out.Gather(pipeline.Pick(&view, batch, output), final)
			return next.Push(&out)
		}, nil
	}
}

// shelf is rows that the workers of streaming operators set aside on disk.
type shelf struct {
	blocks  spill.List
	writers []pipeline.Consumer
	// pushes feed the writers in pieces of bounded size.
	pushes []pipeline.ConsumerFunc
	chosen []vector.Batch
}

func newShelf(q *pipeline.Query, store *spill.Store) *shelf {
	s := &shelf{chosen: make([]vector.Batch, q.Workers)}
	for range q.Workers {
		writer := spill.Coalesce(q, func(batch *vector.Batch) error {
			block, err := store.Append(batch)
			s.blocks.Add(block)
			return err
		})
		s.writers = append(s.writers, writer)
		s.pushes = append(s.pushes, pipeline.Bounded(writer.Push))
	}
	return s
}

func (s *shelf) add(w *pipeline.Worker, batch *vector.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	s.chosen[w.ID].Gather(batch, rows)
	return s.pushes[w.ID](&s.chosen[w.ID])
}

func (s *shelf) finish() ([]spill.Block, error) {
	for _, writer := range s.writers {
		if err := writer.Finish(); err != nil {
			return nil, err
		}
	}
	return s.blocks.Blocks, nil
}
