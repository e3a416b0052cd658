package group

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// packing is hashing with the narrow keys as fields of one integer, which costs less to hash, move and compare.
//
// The first batch decides the fields. A later row with a value that does not fit its field goes to
// a second aggregation, by the keys as they are. A value fits always or never, so no group is in both.
type packing struct {
	*Aggregation
	plain hashing

	deciding sync.Once
	// fields is nil if packing does not pay, and then nothing below is set.
	fields []*field
	// columns are the positions that packed takes, after the integer: the other keys, and what the calls read.
	columns []int
	packed  hashing
}

// newSmallStates returns the method for calls with small states.
func (a *Aggregation) newSmallStates() method {
	if len(a.KeyTypes) < 2 || a.Enough > 0 {
		return a.newHashing()
	}
	return &packing{Aggregation: a, plain: a.newHashing()}
}

func (p *packing) decide(batch *vector.Batch) {
	p.fields = chooseFields(&vector.Batch{Columns: batch.Columns[:len(p.KeyTypes)], Rows: batch.Rows})
	if p.fields == nil {
		return
	}
	isPacked := make([]bool, len(p.KeyTypes))
	for _, f := range p.fields {
		isPacked[f.column] = true
	}
	types := []*vector.Type{vector.Int64Type}
	for column, t := range p.KeyTypes {
		if !isPacked[column] {
			p.columns = append(p.columns, column)
			types = append(types, t)
		}
	}
	for _, call := range p.Calls {
		p.columns = appendNew(p.columns, call.Positions...)
	}
	const integer = -1
	p.packed = p.with(types, moved(p.Calls, append([]int{integer}, p.columns...))).newHashing()
}

func (p *packing) close() {
	p.plain.close()
	if p.fields != nil {
		p.packed.close()
	}
}

func (p *packing) produce(ctx context.Context, sink pipeline.Sink) error {
	if p.fields != nil {
		if err := p.packed.produce(ctx, pipeline.Through(sink, p.unpacking())); err != nil {
			return err
		}
	}
	return p.plain.produce(ctx, sink)
}

// unpacking lays the groups of packed out as the aggregation's.
func (p *packing) unpacking() pipeline.Operator {
	dictionaries := lists.Map(p.fields, (*field).dictionary)
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		unpacked := make([]vector.Vector, len(p.fields))
		output := &vector.Batch{Columns: make([]*vector.Vector, len(p.KeyTypes)+len(p.Calls))}
		return func(batch *vector.Batch) error {
			for i, f := range p.fields {
				f.unpack(&unpacked[i], vector.Values[uint64](batch.Columns[0]), dictionaries[i])
				output.Columns[f.column] = &unpacked[i]
			}
			keyCount := len(p.packed.KeyTypes)
			for i, key := range batch.Columns[1:keyCount] {
				output.Columns[p.columns[i]] = key
			}
			copy(output.Columns[len(p.KeyTypes):], batch.Columns[keyCount:])
			output.Rows = batch.Rows
			return next.Push(output)
		}, nil
	}
}

// packer is one worker's consumer.
type packer struct {
	*packing
	ctx               context.Context
	toPlain, toPacked pipeline.Consumer
	coders            []coder

	integers     vector.Vector
	view, picked vector.Batch
	misfits      []bool
	rows         []int32
}

func (p *packing) newConsumer(ctx context.Context) pipeline.Consumer {
	return &packer{packing: p, ctx: ctx, toPlain: p.plain.newConsumer(ctx)}
}

// Push implements pipeline.Consumer.
func (p *packer) Push(batch *vector.Batch) error {
	p.deciding.Do(func() { p.decide(batch) })
	if p.fields == nil {
		return p.toPlain.Push(batch)
	}
	if p.toPacked == nil {
		p.toPacked = p.packed.newConsumer(p.ctx)
		p.coders = lists.Map(p.fields, func(f *field) coder { return coder{field: f} })
	}
	p.integers.Reset(vector.Int64Type, batch.Rows)
	words := vector.Values[uint64](&p.integers)
	clear(words)
	for i := range p.coders {
		p.coders[i].pack(words, batch.Columns[p.coders[i].column])
	}
	p.view.Rows = batch.Rows
	p.view.Columns = append(p.view.Columns[:0], &p.integers)
	for _, column := range p.columns {
		p.view.Columns = append(p.view.Columns, batch.Columns[column])
	}
	all := uint64(0)
	for _, word := range words {
		all |= word
	}
	if all < misfit {
		return p.toPacked.Push(&p.view)
	}
	p.misfits = keys.Sized(p.misfits, batch.Rows)
	for row, word := range words {
		p.misfits[row] = word >= misfit
	}
	if err := p.pushSome(p.toPlain, batch, true); err != nil {
		return err
	}
	return p.pushSome(p.toPacked, &p.view, false)
}

func (p *packer) pushSome(consumer pipeline.Consumer, batch *vector.Batch, misfits bool) error {
	p.rows = keys.SelectFlags(p.rows, p.misfits, misfits)
	if len(p.rows) == 0 {
		return nil
	}
	p.picked.Gather(batch, p.rows)
	return consumer.Push(&p.picked)
}

// Finish implements pipeline.Consumer.
func (p *packer) Finish() error {
	if err := p.toPlain.Finish(); err != nil || p.toPacked == nil {
		return err
	}
	return p.toPacked.Finish()
}
