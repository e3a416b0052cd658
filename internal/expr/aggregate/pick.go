package aggregate

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// bindExtreme binds min for the direction -1, and max for 1.
func bindExtreme(direction int) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 1 || !expr.IsComparable(args[0]) {
			return nil
		}
		params := settled(args)
		f := &Function{Params: params, Result: params[0], IgnoresDuplicates: true, Compact: true}
		f.newStates = func(*expr.Env) States {
			switch params[0].Physical() {
			case vector.PhysicalInt32:
				return &integerExtremes[int32]{highest: direction > 0}
			case vector.PhysicalInt64:
				return &integerExtremes[int64]{highest: direction > 0}
			}
			return newPicks(params, pickRule{direction: direction})
		}
		return f
	}
}

// bindExtremeBy binds min_by and max_by.
func bindExtremeBy(direction int) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 2 || !expr.IsComparable(args[1]) {
			return nil
		}
		return pickFunction(settled(args), pickRule{key: 1, direction: direction})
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
		return f
	}
}

func pickFunction(params []*vector.Type, rule pickRule) *Function {
	return &Function{Params: params, Result: params[0], newStates: func(*expr.Env) States { return newPicks(params, rule) }}
}

type integerExtremes[T int32 | int64] struct {
	flat[optional[T]]
	highest bool
}

func (s *integerExtremes[T]) add(group int32, value T) {
	state := &s.states[group]
	switch {
	case !state.set:
		*state = optional[T]{value, true}
	case s.highest:
		state.value = max(state.value, value)
	default:
		state.value = min(state.value, value)
	}
}

func (s *integerExtremes[T]) Update(groups []int32, args []*vector.Vector) error {
	nulls := args[0].Nulls
	for row, value := range vector.Values[T](args[0]) {
		if !isNull(nulls, row) {
			s.add(groups[row], value)
		}
	}
	return nil
}

func (s *integerExtremes[T]) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	values := vector.Values[T](args[0])
	nulls := args[0].Nulls
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, row := range rows {
		if !isNull(nulls, int(row)) {
			low = min(low, int64(values[row]))
			high = max(high, int64(values[row]))
		}
	}
	if low <= high {
		s.add(group, T(low))
		s.add(group, T(high))
	}
	return nil
}

func (s *integerExtremes[T]) Merge(to []int32, other States, from []int32) error {
	source := other.(*integerExtremes[T]).states
	for i, group := range to {
		if added := source[from[i]]; added.set {
			s.add(group, added.value)
		}
	}
	return nil
}

func (s *integerExtremes[T]) Results(out *vector.Vector, first int) error {
	values := vector.Values[T](out)
	for row := range values {
		state := s.states[first+row]
		values[row] = state.value
		if !state.set {
			out.SetNull(row)
		}
	}
	return nil
}

// pickRule says which of a group's rows gives its result.
type pickRule struct {
	// key is the argument that is compared; rows where it is NULL are skipped.
	key int
	// direction is 1 for the highest key and -1 for the lowest. With 0, the first
	// row wins, or the last.
	direction int
	last      bool
	// keepNulls lets a row with a NULL key win.
	keepNulls bool
}

// picks keeps one row of any types for each group. Winners are appended to a
// batch, which is compacted when most of its rows have lost again.
type picks struct {
	// The state is the group's row in winners plus one, or, within a call, the
	// complement of an index into the rows on offer.
	flat[int32]
	pickRule
	types   []*vector.Type
	winners *vector.Batch

	rows, groups, fresh []int32
}

func newPicks(types []*vector.Type, rule pickRule) *picks {
	return &picks{pickRule: rule, types: types, winners: vector.NewBatch(types)}
}

func (p *picks) Bytes() int { return p.flat.Bytes() + p.winners.Bytes() }

func (p *picks) Update(groups []int32, args []*vector.Vector) error {
	p.rows = vector.Identity(p.rows, len(groups))
	if !p.keepNulls {
		p.rows = keys.DropNulls(p.rows, args[p.key])
	}
	p.groups = keys.Pick(p.groups, groups, p.rows)
	p.offer(&vector.Batch{Columns: args})
	return nil
}

func (p *picks) Merge(to []int32, other States, from []int32) error {
	source := other.(*picks)
	if source == p {
		p.mergeOwn(to, from)
		return nil
	}
	p.rows, p.groups = p.rows[:0], p.groups[:0]
	for i, group := range to {
		if state := source.states[from[i]]; state != 0 {
			p.rows, p.groups = append(p.rows, state-1), append(p.groups, group)
		}
	}
	p.offer(source.winners)
	return nil
}

func (p *picks) mergeOwn(to, from []int32) {
	key := p.winners.Columns[p.key]
	for i, group := range to {
		held, offered := p.states[group], p.states[from[i]]
		if held == 0 || offered != 0 && p.beats(key, offered-1, key, held-1) {
			p.states[group] = offered
		}
	}
}

func (p *picks) beats(offered *vector.Vector, i int32, held *vector.Vector, j int32) bool {
	if p.direction == 0 {
		return p.last
	}
	return vector.CompareRows(offered, int(i), held, int(j))*p.direction > 0
}

// offer lets p.rows of source compete in p.groups, and copies only the final winners.
func (p *picks) offer(source *vector.Batch) {
	offered, held := source.Columns[p.key], p.winners.Columns[p.key]
	for i, group := range p.groups {
		state, row := p.states[group], p.rows[i]
		if state == 0 || state > 0 && p.beats(offered, row, held, state-1) || state < 0 && p.beats(offered, row, offered, p.rows[^state]) {
			p.states[group] = ^int32(i)
		}
	}
	p.fresh = p.fresh[:0]
	for _, group := range p.groups {
		if state := p.states[group]; state < 0 {
			p.fresh = append(p.fresh, p.rows[^state])
			p.states[group] = int32(p.winners.Rows + len(p.fresh))
		}
	}
	p.winners.AppendSelected(source, p.fresh)
	if p.winners.Rows > 2*len(p.states)+vector.DefaultBatchRows {
		p.compact()
	}
}

func (p *picks) compact() {
	live := p.fresh[:0]
	for group, state := range p.states {
		if state != 0 {
			live = append(live, state-1)
			p.states[group] = int32(len(live))
		}
	}
	winners := vector.NewBatch(p.types)
	winners.AppendSelected(p.winners, live)
	p.winners, p.fresh = winners, live
}

func (p *picks) Results(out *vector.Vector, first int) error {
	p.rows = keys.Sized(p.rows, out.Len())
	for i := range p.rows {
		p.rows[i] = p.states[first+i] - 1
	}
	keys.GatherOrNull(out, p.winners.Columns[0], p.rows)
	return nil
}
