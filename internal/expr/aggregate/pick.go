package aggregate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// bindExtremeBy binds min_by and max_by.
func bindExtremeBy(highest bool) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 2 || !expr.IsComparable(args[1]) {
			return nil
		}
		return pickFunction(settled(args), pickRule{required: 1, order: []keys.Order{{Column: 1, Descending: highest}}})
	}
}

// bindPositional binds first, last and any_value.
func bindPositional(rule pickRule) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 1 {
			return nil
		}
		f := pickFunction(settled(args), rule)
		f.OrderSensitive = true
		f.positional = &rule
		return f
	}
}

func pickFunction(params []*vector.Type, rule pickRule) *Function {
	return &Function{Params: params, Result: params[0], newStates: func(*expr.Env) States { return newPicks(params, rule) }}
}

// pickRule says which of a group's rows gives its result: the first in an order, and of equals the first to arrive.
type pickRule struct {
	order []keys.Order
	// last lets the last of equals win.
	last bool
	// required is the argument that must not be NULL, unless keepNulls is set.
	required  int
	keepNulls bool
}

// inOrder returns the rule for rows that are taken to arrive in an order.
func (r pickRule) inOrder(order []keys.Order) pickRule {
	r.order = slices.Clone(order)
	for i, key := range order {
		r.order[i].Descending = key.Descending != r.last
		r.order[i].NullsFirst = key.NullsFirst != r.last
	}
	return r
}

// pick is a group's best row so far.
type pick struct {
	// prefix is that of the row's first sort key. It alone turns most rivals away.
	prefix uint64
	// row is the row in winners plus one, or, within a call, the complement of the row on offer.
	row int32
}

// picks keeps one row of any types for each group. Winners are appended to a
// batch, which is compacted when most of it has lost again.
type picks struct {
	flat[pick]
	pickRule
	types   []*vector.Type
	winners *vector.Batch
	// compacted is the size of winners when it last had no losers.
	compacted int

	sorter               keys.Sorter
	prefixes             []uint64
	contests             []contest
	rows, changed, fresh []int32
	offered              vector.Batch
	present              vector.Vector
	groups               []int32
}

func newPicks(types []*vector.Type, rule pickRule) *picks {
	return &picks{pickRule: rule, types: types, winners: vector.NewBatch(types)}
}

func (p *picks) Bytes() int { return p.flat.Bytes() + p.winners.Bytes() }

func (p *picks) Update(groups []int32, args []*vector.Vector) error {
	rows := vector.SharedIdentity(len(groups))
	if !p.keepNulls && args[p.required].Nulls != nil {
		p.rows = keys.SelectFlags(p.rows, args[p.required].Nulls[:len(groups)], false)
		rows = p.rows
	}
	source := &vector.Batch{Columns: args}
	p.changed = p.changed[:0]
	if p.order == nil {
		p.offerByArrival(groups, rows)
	} else {
		p.offerInOrder(groups, source, rows)
	}
	p.keepWinners(source)
	return nil
}

func (p *picks) offerByArrival(groups, rows []int32) {
	states := p.states
	for _, row := range rows {
		if state := &states[groups[row]]; p.last || state.row == 0 {
			p.win(state, groups[row], pick{row: ^row})
		}
	}
}

func (p *picks) offerInOrder(groups []int32, source *vector.Batch, rows []int32) {
	p.contests = keys.Sized(p.contests, len(p.order))
	for i, key := range p.order {
		p.contests[i].start(key, source, p.winners, key.Column == p.required && !p.keepNulls)
	}
	first := &p.contests[0]
	p.loadPrefixes(first, rows)
	states, prefixes := p.states, p.prefixes
	physical := first.offered.Type.Physical()
	flip := uint64(flipFor(first.key.Descending))
	for i, row := range rows {
		state, prefix := &states[groups[row]], prefixes[i]
		if state.row != 0 && prefix > state.prefix {
			continue
		}
		if state.row != 0 && prefix == state.prefix {
			// A NULL may share its prefix with a value.
			tied := keys.One(first.lacksNulls && keys.IsWhole(physical, prefix^flip))
			if !p.wins(p.contests[tied:], row, state.row) {
				continue
			}
		}
		p.win(state, groups[row], pick{prefix, ^row})
	}
	// They would keep the batch alive.
	clear(p.contests)
}

// loadPrefixes finds one for each of the rows, which are all those on offer or the ones that are not NULL.
func (p *picks) loadPrefixes(first *contest, rows []int32) {
	values := first.offered
	if len(rows) < values.Len() {
		p.present.Gather(values, rows)
		values = &p.present
		if first.lacksNulls {
			values.Nulls = nil
		}
	}
	p.prefixes = p.sorter.Prefixes(p.prefixes, values, first.key)
}

// wins lets the first contest that is no tie decide.
func (p *picks) wins(contests []contest, row, held int32) bool {
	for i := range contests {
		if sign := contests[i].compare(row, held); sign != 0 {
			return sign < 0
		}
	}
	return p.last
}

func (p *picks) win(state *pick, group int32, winner pick) {
	if state.row >= 0 {
		p.changed = append(p.changed, group)
	}
	*state = winner
}

func (p *picks) beats(offered, held int32) bool {
	sign := keys.CompareRows(p.order, p.winners, int(offered), p.winners, int(held))
	return sign < 0 || sign == 0 && p.last
}

// keepWinners copies the rows on offer that have won.
func (p *picks) keepWinners(source *vector.Batch) {
	p.fresh = p.fresh[:0]
	for _, group := range p.changed {
		state := &p.states[group]
		p.fresh = append(p.fresh, ^state.row)
		state.row = int32(p.winners.Rows + len(p.fresh))
	}
	p.winners.AppendSelected(source, p.fresh)
	const slack = 1 << 20
	if p.winners.Rows > 2*len(p.states)+vector.DefaultBatchRows || p.winners.Rows > len(p.states) && p.winners.Bytes() > 4*p.compacted+slack {
		p.compact()
	}
}

func (p *picks) Merge(to []int32, other States, from []int32) error {
	source := other.(*picks)
	if source == p {
		p.mergeOwn(to, from)
		return nil
	}
	p.rows, p.groups = p.rows[:0], p.groups[:0]
	for i, group := range to {
		if row := source.states[from[i]].row; row != 0 {
			p.rows, p.groups = append(p.rows, row-1), append(p.groups, group)
		}
	}
	if len(p.rows) == 0 {
		return nil
	}
	p.offered.Gather(source.winners, p.rows)
	return p.Update(p.groups, p.offered.Columns)
}

func (p *picks) mergeOwn(to, from []int32) {
	for i, group := range to {
		held, offered := p.states[group], p.states[from[i]]
		if held.row == 0 || offered.row != 0 && p.beats(offered.row-1, held.row-1) {
			p.states[group] = offered
		}
	}
}

func (p *picks) compact() {
	live := p.fresh[:0]
	for group, state := range p.states {
		if state.row != 0 {
			live = append(live, state.row-1)
			p.states[group].row = int32(len(live))
		}
	}
	winners := vector.NewBatch(p.types)
	winners.AppendSelected(p.winners, live)
	p.winners = winners
	p.fresh = live
	p.compacted = winners.Bytes()
}

func (p *picks) Results(out *vector.Vector, first int) error {
	p.rows = keys.Sized(p.rows, out.Len())
	for i := range p.rows {
		p.rows[i] = p.states[first+i].row - 1
	}
	keys.GatherOrNull(out, p.winners.Columns[0], p.rows)
	return nil
}
