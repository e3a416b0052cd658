package probe

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// narrow leaves out the files and batches that are known to have none of the wanted keys.
func (p Prober) narrow(ctx context.Context, q Question) (narrowed Rows, err error) {
	listed := q.Wanted.listed
	if listed == nil {
		return withinBounds(q), nil
	}
	hashes := hashesOf(listed)
	if narrowed.Files, err = p.chooseFiles(ctx, q, hashes); err != nil {
		return Rows{}, err
	}
	if narrowed.Batches, err = p.chooseHeld(q.As, q.In.Held, hashes); err != nil {
		return Rows{}, err
	}
	chosen, err := p.chooseBatches(q.As, q.In.Batches, hashes)
	narrowed.Batches = append(narrowed.Batches, chosen...)
	return narrowed, err
}

// withinBounds spares the reading of keys that lie beyond all of the table's.
func withinBounds(q Question) Rows {
	from := q.Wanted.rows
	// Bounds say nothing of NULL.
	if q.As.NullsEqual || q.Wanted.spooled != nil || len(from.Batches) > 0 || !from.Held.IsEmpty() {
		return q.In
	}
	wanted := q.Wanted.key.zonesOf(from).span()
	stored := q.As.zonesOf(q.In)
	narrowed := Rows{Batches: q.In.Batches, Held: q.In.Held}
	for i, add := range q.In.Files {
		if stored.mayHave(i, wanted) {
			narrowed.Files = append(narrowed.Files, add)
		}
	}
	return narrowed
}

func (p Prober) chooseFiles(ctx context.Context, q Question, hashes []uint64) ([]*action.Add, error) {
	if p.index == nil || len(q.In.Files) == 0 {
		return q.In.Files, nil
	}
	defer p.index.measure(idOf(q.As.table))
	f := p.index.of(q.As)
	wanted := spanOf(q.Wanted.listed)
	c := f.choose(q.As, q.In, hashes, wanted)
	if len(c.small)+len(c.passed) == 0 {
		return c.files, nil
	}
	if err := p.readKeys(ctx, f, q.As, slices.Concat(c.small, c.passed)); err != nil {
		return nil, err
	}
	rest := f.choose(q.As, Rows{Files: c.small}, hashes, wanted)
	return slices.Concat(c.files, rest.files, rest.small), nil
}

// readKeys teaches an index the keys of files.
func (p Prober) readKeys(ctx context.Context, f *fileIndex, key *Key, adds []*action.Add) error {
	select {
	case f.reading <- struct{}{}:
		defer func() { <-f.reading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	adds = f.stillUnread(adds)
	if len(adds) == 0 {
		return nil
	}
	hashes := make([][]uint64, len(adds))
	b := builder{&plan.IDs{}}
	var flattener keys.Flattener
	parts := len(key.Parts)
	err := p.run(ctx, b, b.keysByFile(key, adds), func(batch *vector.Batch) error {
		flat := flattener.Flatten(batch, keys.Positions(parts+1))
		files := vector.Values[int64](flat[parts])
		for row, hash := range keys.Hash(nil, flat[:parts], batch.Rows) {
			hashes[files[row]] = append(hashes[files[row]], hash)
		}
		return nil
	})
	if err != nil {
		// A deleted row, or a file that the probe does not need, may be the cause. The probe meets any other itself.
		if ctx.Err() == nil {
			f.giveUp(adds)
		}
		return ctx.Err()
	}
	for i := range adds {
		f.learn(adds[i:i+1], hashes[i])
	}
	return nil
}

func (p Prober) chooseBatches(key *Key, batches []*vector.Batch, hashes []uint64) (chosen []*vector.Batch, err error) {
	if len(batches) == 0 {
		return nil, nil
	}
	extractor, err := key.NewExtractor(p.Env())
	if err != nil {
		return nil, err
	}
	sorted := slices.Sorted(slices.Values(hashes))
	isWanted := func(hash uint64) bool {
		_, found := slices.BinarySearch(sorted, hash)
		return found
	}
	var buffer []uint64
	for _, batch := range batches {
		found, _, err := extractor.Keys(batch)
		if err != nil {
			return nil, err
		}
		buffer = keys.Hash(buffer, found.Columns, found.Rows)
		if slices.ContainsFunc(buffer, isWanted) {
			chosen = append(chosen, batch)
		}
	}
	return chosen, nil
}
