package mutate

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// alreadyInserted stands for the place of a row that was written before the keys outgrew memory.
	alreadyInserted = -1
	// stretchBatches is how many batches' rows are judged together.
	stretchBatches = 128
)

// postponed takes over from insertedKeys' tables when they outgrow memory, and judges as they would have.
//
// The rows go to disk in their order, and each gets a place in it. Each arbiter's keys go to disk with
// those places, in parts by their hash. Numbering the keys of one part after another gives pairs of a
// place and a number, which are divided by place. Then the rows are read back beside their numbers,
// and all that memory holds of a key is a bit that says whether it is taken.
type postponed struct {
	query    *pipeline.Query
	memory   *memory.Reservation
	file     *spill.File
	arbiters []*postponedKeys

	rows   []spill.Block
	count  int64
	places []int64
	// taken has a bit for each of the numbers given so far, which the arbiters share.
	taken   []uint64
	numbers int64
}

type postponedKeys struct {
	*arbiter
	types  []*vector.Type
	parts  *spill.Partitions
	writer pipeline.Consumer
	// stretches have the pairs for consecutive places, and stretch the number of each place in one of them.
	stretches []spill.List
	stretch   []int64
}

// newPostponed empties the arbiters' tables.
func newPostponed(q *pipeline.Query, reservation *memory.Reservation, arbiters []*arbiter) (*postponed, error) {
	p := &postponed{query: q, memory: reservation, file: spill.NewFile(q.TempDir)}
	for _, a := range arbiters {
		k := &postponedKeys{arbiter: a, types: spill.TypesOf(a.table.Keys)}
		k.parts = p.newParts(k, 0)
		k.writer = k.parts.NewWriter()
		p.arbiters = append(p.arbiters, k)
		if err := p.addInserted(k); err != nil {
			return p, err
		}
		a.table, a.taken = nil, nil
	}
	reservation.Release()
	return p, nil
}

func (p *postponed) newParts(k *postponedKeys, level int) *spill.Partitions {
	return &spill.Partitions{Keys: keys.Positions(len(k.types)), Level: level, Put: p.file.Append, Query: p.query}
}

func (p *postponed) addInserted(k *postponedKeys) error {
	var piece, inserted vector.Batch
	var rows []int32
	all := k.table.Keys
	for from := 0; from < all.Rows; from += piece.Rows {
		if err := p.query.Env.Canceled(); err != nil {
			return err
		}
		piece.Slice(all, from, all.Fit(from, min(from+p.query.BatchSize, all.Rows)))
		rows = slices.DeleteFunc(vector.Identity(rows, piece.Rows), func(row int32) bool { return !k.taken[from+int(row)] })
		inserted.Gather(&piece, rows)
		if err := k.add(&inserted, vector.NewConstant(vector.Int64Value(alreadyInserted), len(rows))); err != nil {
			return err
		}
	}
	return nil
}

func (k *postponedKeys) add(parts *vector.Batch, places *vector.Vector) error {
	if parts.Rows == 0 {
		return nil
	}
	return k.writer.Push(&vector.Batch{Columns: append(slices.Clip(parts.Columns), places), Rows: parts.Rows})
}

// add keeps all of a batch's rows for later.
func (p *postponed) add(batch *vector.Batch) error {
	block, err := p.file.Append(batch)
	if err != nil {
		return err
	}
	p.rows = append(p.rows, block)
	for _, k := range p.arbiters {
		keyed := k.withKey(batch, vector.SharedIdentity(batch.Rows))
		p.places = p.places[:0]
		for _, row := range keyed {
			p.places = append(p.places, p.count+int64(row))
		}
		if err := k.add(k.picker.pick(batch, k.Parts, keyed), vector.Of(vector.Int64Type, p.places)); err != nil {
			return err
		}
	}
	p.count += int64(batch.Rows)
	return nil
}

func (p *postponed) stretchRows() int64 { return int64(stretchBatches * p.query.BatchSize) }

// number gives all of an arbiter's keys their numbers.
func (p *postponed) number(ctx context.Context, k *postponedKeys) error {
	if err := k.writer.Finish(); err != nil {
		return err
	}
	k.stretches = make([]spill.List, p.count/p.stretchRows()+1)
	pairs := spill.Scatter(p.query, k.stretches, func(batch *vector.Batch, labels []int32) {
		for row, place := range vector.Values[int64](batch.Columns[0]) {
			labels[row] = int32(place / p.stretchRows())
		}
	}, p.file.Append)
	if err := p.numberParts(ctx, k, k.parts, pairs); err != nil {
		return err
	}
	return pairs.Finish()
}

func (p *postponed) numberParts(ctx context.Context, k *postponedKeys, parts *spill.Partitions, pairs pipeline.Consumer) error {
	for i := range parts.Parts {
		blocks := parts.Parts[i].Blocks
		fitted, err := p.numberPart(ctx, k, blocks, parts.Level == keys.MaxLevel, pairs)
		if err != nil {
			return err
		}
		if fitted {
			continue
		}
		// The pairs that it has given are overwritten by later ones.
		smaller := p.newParts(k, parts.Level+1)
		writer := smaller.NewWriter()
		if err := cmp.Or(p.each(ctx, blocks, writer.Push), writer.Finish()); err != nil {
			return err
		}
		if err := p.numberParts(ctx, k, smaller, pairs); err != nil {
			return err
		}
	}
	return nil
}

// numberPart gives up on a part that has too many keys, unless it cannot be divided.
func (p *postponed) numberPart(ctx context.Context, k *postponedKeys, blocks []spill.Block, last bool, pairs pipeline.Consumer) (fitted bool, err error) {
	defer p.memory.Release()
	table := keys.NewTable(k.types)
	first := p.numbers
	var buffer spill.Buffer
	var places, numbers []int64
	for _, block := range blocks {
		batch, err := p.file.Read(block, &buffer)
		if err = cmp.Or(err, pipeline.Cancelled(ctx)); err != nil {
			return false, err
		}
		k.found = keys.Sized(k.found, batch.Rows)
		table.Insert(batch.Columns[:len(k.types)], k.found)
		if !last && table.Len() > 1 && table.Bytes() > max(keyBytes(p.query.Memory), unreservedKeyBytes/4) {
			return false, nil
		}
		if err := p.memory.GrowTo(ctx, int64(table.Bytes()-unreservedKeyBytes)); err != nil {
			return false, err
		}
		p.numbers = first + int64(table.Len())
		p.taken = append(p.taken, make([]uint64, int(p.numbers/64)+1-len(p.taken))...)
		places, numbers = places[:0], numbers[:0]
		for row, place := range vector.Values[int64](batch.Columns[len(k.types)]) {
			if number := first + int64(k.found[row]); place == alreadyInserted {
				p.take(number)
			} else {
				places, numbers = append(places, place), append(numbers, number)
			}
		}
		columns := []*vector.Vector{vector.Of(vector.Int64Type, places), vector.Of(vector.Int64Type, numbers)}
		if err := pairs.Push(&vector.Batch{Columns: columns, Rows: len(places)}); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *postponed) take(number int64) { p.taken[number/64] |= 1 << (number % 64) }

func (p *postponed) isTaken(number int64) bool { return p.taken[number/64]>>(number%64)&1 != 0 }

func (p *postponed) each(ctx context.Context, blocks []spill.Block, use func(*vector.Batch) error) error {
	var buffer spill.Buffer
	for _, block := range blocks {
		batch, err := p.file.Read(block, &buffer)
		if err = cmp.Or(err, pipeline.Cancelled(ctx)); err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}

// judge passes on the rows in their order, each batch with those of its rows whose keys were taken before them.
func (p *postponed) judge(ctx context.Context, use func(batch *vector.Batch, repeated []int32) error) error {
	for _, k := range p.arbiters {
		if err := p.number(ctx, k); err != nil {
			return err
		}
	}
	var place int64
	var repeated []int32
	return p.each(ctx, p.rows, func(batch *vector.Batch) error {
		repeated = repeated[:0]
		for row := range batch.Rows {
			within := place % p.stretchRows()
			if within == 0 {
				if err := p.loadStretch(ctx, place); err != nil {
					return err
				}
			}
			if !p.claim(within) {
				repeated = append(repeated, int32(row))
			}
			place++
		}
		return use(batch, repeated)
	})
}

func (p *postponed) loadStretch(ctx context.Context, first int64) error {
	for _, k := range p.arbiters {
		k.stretch = keys.Sized(k.stretch, int(min(p.stretchRows(), p.count-first)))
		for i := range k.stretch {
			k.stretch[i] = noKey
		}
		err := p.each(ctx, k.stretches[first/p.stretchRows()].Blocks, func(pairs *vector.Batch) error {
			numbers := vector.Values[int64](pairs.Columns[1])
			for i, place := range vector.Values[int64](pairs.Columns[0]) {
				k.stretch[place-first] = numbers[i]
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// claim takes the keys of a row of the stretch, if none of them is taken.
func (p *postponed) claim(row int64) bool {
	for _, k := range p.arbiters {
		if number := k.stretch[row]; number != noKey && p.isTaken(number) {
			return false
		}
	}
	for _, k := range p.arbiters {
		if number := k.stretch[row]; number != noKey {
			p.take(number)
		}
	}
	return true
}
