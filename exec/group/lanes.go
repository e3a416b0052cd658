package group

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

type laneKind uint8

const (
	hashed laneKind = iota
	gathered
	// deduplicated groups by the keys and the arguments, and then runs the calls without DISTINCT.
	deduplicated
	// counted groups likewise, and counts the rows for the calls' OfCounts.
	counted
)

// lane is calls that one method computes together.
type lane struct {
	kind laneKind
	// filter is the position of the condition that rows must pass to enter, or unfiltered.
	filter int
	// arguments are the positions that a deduplicated or counted lane adds to the keys.
	arguments []int

	calls []Call
	// results gives each call's place among the aggregation's.
	results []int

	// columns are the positions of the input that the method takes.
	columns []int
	method
}

// laneFor returns the lane that a call needs, and the call as it runs there.
func (a *Aggregation) laneFor(call Call) (*lane, Call) {
	l := &lane{filter: unfiltered}
	switch {
	case call.Distinct && !call.Function.IgnoresDuplicates:
		l.kind = deduplicated
		call.Call = call.OverDistinctRows()
	case call.Function.OfCounts() != nil:
		l.kind = counted
	case call.KeepsRows():
		l.kind = gathered
	default:
		return l, call
	}
	if call.Filtered {
		last := len(call.Positions) - 1
		l.filter = call.Positions[last]
		call.Filtered = false
		call.Positions, call.Inputs = call.Positions[:last], call.Inputs[:last]
	}
	if l.kind != gathered {
		l.arguments = slices.DeleteFunc(slices.Clone(call.Positions), func(position int) bool { return position < len(a.KeyTypes) })
		slices.Sort(l.arguments)
		l.arguments = slices.Compact(l.arguments)
	}
	return l, call
}

// lanes divides the calls. One of the lanes sees all the rows, and so finds every group.
func (a *Aggregation) lanes() (lanes []*lane) {
	// Where all the rows are kept anyway, small states are computed from them, which spares finding groups twice.
	keepsAll := slices.ContainsFunc(a.Calls, func(call Call) bool {
		l, _ := a.laneFor(call)
		return l.kind == gathered && l.filter == unfiltered
	})
	for result, written := range a.Calls {
		l, call := a.laneFor(written)
		if l.kind == hashed && keepsAll {
			l.kind = gathered
		}
		if i := slices.IndexFunc(lanes, l.isLike); i >= 0 {
			l = lanes[i]
		} else {
			lanes = append(lanes, l)
		}
		l.calls = append(l.calls, call)
		l.results = append(l.results, result)
	}
	if !slices.ContainsFunc(lanes, func(l *lane) bool { return l.filter == unfiltered }) {
		lanes = slices.Insert(lanes, 0, &lane{filter: unfiltered})
	}
	return lanes
}

func (l *lane) isLike(other *lane) bool {
	return l.kind == other.kind && l.filter == other.filter && slices.Equal(l.arguments, other.arguments)
}

func (a *Aggregation) newMethod() method {
	lanes := a.lanes()
	if len(lanes) == 1 && lanes[0].kind == hashed {
		return a.newSmallStates()
	}
	for _, l := range lanes {
		l.open(a)
	}
	return &sideBySide{a, lanes}
}

// open chooses the lane's columns and starts its method.
func (l *lane) open(a *Aggregation) {
	l.columns = keys.Positions(len(a.KeyTypes))
	switch l.kind {
	case hashed:
		for _, call := range l.calls {
			l.columns = appendNew(l.columns, call.Positions...)
		}
		l.method = a.with(a.KeyTypes, moved(l.calls, l.columns)).newSmallStates()
	case gathered:
		varying, constant := keptColumns(l.calls)
		l.columns = slices.Concat(l.columns, varying, constant)
		inputs := l.columns[len(a.KeyTypes):]
		l.method = newGathering(a.with(a.KeyTypes, moved(l.calls, inputs)), typesAt(l.calls, inputs), len(varying))
	default:
		l.columns = append(l.columns, l.arguments...)
		first := a.with(slices.Concat(a.KeyTypes, typesAt(l.calls, l.arguments)), nil)
		second := a.with(a.KeyTypes, moved(l.calls, l.columns))
		for i := range second.Calls {
			second.Calls[i].DropUnread()
		}
		if l.kind == counted {
			first.Calls = []Call{{Call: aggregate.Call{Function: aggregate.CountRows()}}}
			for i, call := range second.Calls {
				f := call.Function.OfCounts()
				second.Calls[i] = Call{Call: aggregate.Call{Function: f, Inputs: f.Params}, Positions: []int{call.Positions[0], len(l.columns)}}
			}
		}
		l.method = twoSteps{first.newSmallStates(), second}
	}
}

func appendNew(list []int, positions ...int) []int {
	for _, position := range positions {
		if !slices.Contains(list, position) {
			list = append(list, position)
		}
	}
	return list
}

// moved returns the calls over an input that has only the columns at some positions.
func moved(calls []Call, columns []int) []Call {
	return lists.Map(calls, func(call Call) Call {
		place := func(position int) int { return slices.Index(columns, position) }
		return Call{call.Call, lists.Map(call.Positions, place), lists.Map(call.Constants, place)}
	})
}

// typesAt returns the types of the calls' inputs at some positions.
func typesAt(calls []Call, positions []int) []*vector.Type {
	types := map[int]*vector.Type{}
	for _, call := range calls {
		for i, position := range call.Positions {
			types[position] = call.Inputs[i]
		}
	}
	return lists.Map(positions, func(position int) *vector.Type { return types[position] })
}

// twoSteps aggregates the results of a method.
type twoSteps struct {
	method
	second *Aggregation
}

func (t twoSteps) produce(ctx context.Context, sink pipeline.Sink) error {
	t.second.Input = t.method.produce
	return t.second.Produce(ctx, sink)
}
