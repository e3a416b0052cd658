package group

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// runBatches is the size, in batches, from which a table may be sealed.
	runBatches = 30
	// manyKeysBatches is how many distinct keys, in batches, are quicker to divide into parts than to find in one table.
	manyKeysBatches = 256
	// bypassBatches is how much input goes straight to the parts before a table is tried again.
	bypassBatches = 1024
)

// builder is one worker's table of groups.
type builder struct {
	*stage
	grouper
	ctx      context.Context
	states   []aggregate.States
	reserved int64
	// divert divides rows into parts. It takes all of them once memory has been
	// refused, and otherwise the next bypassing ones.
	divert    pipeline.Consumer
	refused   bool
	bypassing int
	// rows counts those that the table has taken.
	rows int

	args    []keys.Flattener
	entries []newEntries
	few     groupedRows
}

func (s *stage) newBuilder(ctx context.Context, table *keys.Table) *builder {
	b := &builder{stage: s, ctx: ctx, grouper: newGrouper(table), args: make([]keys.Flattener, len(s.Calls))}
	b.newStates()
	return b
}

func (b *builder) newStates() {
	b.states = make([]aggregate.States, len(b.Calls))
	for i := range b.Calls {
		b.states[i] = b.Calls[i].NewStates(b.Query.Env)
		b.states[i].Resize(b.table.Len())
	}
}

func (b *builder) run() *run {
	return &run{keys: b.table.Keys, hashes: b.table.Hashes, states: b.states}
}

// Push implements pipeline.Consumer.
func (b *builder) Push(batch *vector.Batch) error {
	if b.refused || b.bypassing > 0 {
		b.bypassing -= batch.Rows
		if b.divert == nil {
			b.divert = b.overflow.NewWriter()
		}
		return b.divert.Push(batch)
	}
	b.rows += batch.Rows
	b.findGroups(batch)
	b.resizeStates()
	if err := b.update(batch); err != nil {
		return err
	}
	if b.Enough > 0 && b.table.Len() >= b.Enough && b.overflow.Level == 0 {
		return &enough{b.Aggregation, b.run()}
	}
	if len(b.KeyTypes) == 0 || b.overflow.Level > keys.MaxLevel {
		return b.reserve()
	}
	// Reserving double covers the next growth, after which the answer may be no.
	if missing := 2*b.bytes() - b.reserved; missing > 0 {
		if !b.memory.TryGrow(missing) {
			b.refused = true
			b.short.Store(true)
			return nil
		}
		b.reserved += missing
	}
	if b.overflow.Level == 0 && b.table.Len() >= runBatches*b.Query.BatchSize {
		b.review()
	}
	return nil
}

// Finish implements pipeline.Consumer.
func (b *builder) Finish() error {
	b.add(b.run(), b.divert != nil)
	b.settle()
	if b.divert == nil {
		return nil
	}
	return b.divert.Finish()
}

func (b *builder) bytes() int64 {
	bytes := b.table.Bytes()
	for _, states := range b.states {
		bytes += states.Bytes()
	}
	return int64(bytes)
}

// reserve asks for memory that cannot be done without.
func (b *builder) reserve() error {
	missing := b.bytes() - b.reserved
	if missing <= 0 {
		return nil
	}
	b.reserved += missing
	return b.memory.Grow(b.ctx, missing)
}

// settle gives back what was reserved for growth.
func (b *builder) settle() {
	b.memory.Shrink(max(b.reserved-b.bytes(), 0))
	b.reserved = 0
}

// review seals a large table that the last batch has shown to be of little use.
func (b *builder) review() {
	recent := int32(b.table.Len() - 2*b.Query.BatchSize)
	old := 0
	for _, group := range b.groupOf {
		old += keys.One(group < recent)
	}
	// The share of rows with an old key tells what share of all keys the table has.
	found := float64(old) / float64(len(b.groupOf))
	hasFewOfMany := found < min(float64(b.table.Len())/float64(manyKeysBatches*b.Query.BatchSize), 0.5)
	switch {
	case hasFewOfMany && b.mayBypass(found):
		b.bypassing = bypassBatches * b.Query.BatchSize
		b.seal()
	case found < 1.0/16:
		// An empty table would do as well, within the cache.
		b.seal()
	}
}

// mayBypass reports whether the table saves neither rows nor hashing, and its runs would all have to be searched.
func (b *builder) mayBypass(found float64) bool {
	if !b.hashed || b.rows > 2*b.table.Len() || b.dependsOnArrival() {
		return false
	}
	// Runs that have next to no key in common are folded for less than it costs to move text.
	if found < 1.0/512 && slices.ContainsFunc(b.KeyTypes, func(t *vector.Type) bool { return t.IsNested() || t.Physical() == vector.PhysicalString }) {
		return false
	}
	_, clustered := clusteredKey([]*run{b.run()})
	return !clustered
}

func (b *builder) seal() {
	b.add(b.run(), false)
	b.settle()
	// The next run will be as long, so it starts with all the room it needs.
	room := (runBatches + 1) * b.Query.BatchSize
	b.table.Detach(room)
	b.codes.forget()
	b.rows = 0
	b.newStates()
	for _, states := range b.states {
		states.Resize(room)
	}
}

func (b *builder) resizeStates() {
	for _, states := range b.states {
		states.Resize(b.table.Len())
	}
}

func (b *builder) update(batch *vector.Batch) error {
	// Listing the rows by group costs more than counting them.
	onlyCounts := len(b.Calls) == 1 && len(b.Calls[0].Positions) == 0 && b.table.Len() > 1
	few := b.table.Len() <= fewGroups && batch.Rows >= 8*b.table.Len() && !onlyCounts
	b.few.reset(b.groupOf, b.table.Len())
	for i, states := range b.states {
		if fresh := b.newEntriesFor(i, batch); fresh != nil {
			if err := states.Update(b.groupOf[:fresh.Len()], []*vector.Vector{fresh}); err != nil {
				return err
			}
			continue
		}
		args := b.args[i].Flatten(batch, b.Calls[i].Positions)
		var err error
		if clustered := aggregate.ClusteredOf(states); few && clustered != nil {
			err = b.few.update(clustered, &b.Calls[i], args)
		} else {
			err = states.Update(b.groupOf, args)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// newEntriesFor returns nil unless a call can do with fewer values than its argument has.
func (b *builder) newEntriesFor(call int, batch *vector.Batch) *vector.Vector {
	if len(b.KeyTypes) > 0 || !b.Calls[call].ignoresRepeats() {
		return nil
	}
	if b.entries == nil {
		b.entries = make([]newEntries, len(b.Calls))
	}
	return b.entries[call].of(batch.Columns[b.Calls[call].Positions[0]])
}

// merge adds some of a run's groups.
func (b *builder) merge(r *run, groups []int32) error {
	for from := range slices.Chunk(groups, b.Query.BatchSize) {
		b.groupOf = keys.Sized(b.groupOf, len(from))
		if len(b.KeyTypes) > 0 {
			b.picked.Gather(r.keys, from)
			b.table.Insert(b.picked.Columns, b.groupOf)
			b.resizeStates()
		}
		for i, states := range b.states {
			if err := states.Merge(b.groupOf, r.states[i], from); err != nil {
				return err
			}
		}
		if err := b.reserve(); err != nil {
			return err
		}
	}
	return pipeline.Cancelled(b.ctx)
}
