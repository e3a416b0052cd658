package sequence

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/catalog"
)

// Tape records what one execution of a statement did to sequences, which no rollback undoes. When the statement
// runs again, after a conflict or in a replay, it gets the same values and repeats no setval.
type Tape struct {
	// Before is what the session recalled when the statement first ran.
	Before Recollection

	draws []draw
	sets  []setting
	seed  uuid.UUID
	// These count what the present run has repeated.
	repeatedSets, counters int
}

type draw struct {
	// source is a counter, or else the ID of a sequence that counts in a table.
	source string
	values catalog.Run
	// repeated counts the values that the present run has been given.
	repeated int64
}

type setting struct {
	counter string
	to      catalog.Position
}

// Rewind precedes each run.
func (t *Tape) Rewind() {
	for i := range t.draws {
		t.draws[i].repeated = 0
	}
	t.repeatedSets = 0
	t.counters = 0
}

// Used reports whether the statement has moved a sequence.
func (t *Tape) Used() bool { return len(t.draws)+len(t.sets) > 0 }

// repeat returns up to so many of the values that an earlier run drew.
func (t *Tape) repeat(source string, count int64) catalog.Run {
	i := slices.IndexFunc(t.draws, func(d draw) bool { return d.source == source && d.repeated < d.values.Count })
	if i < 0 {
		return catalog.Run{}
	}
	left := t.draws[i].values
	left.Cut(t.draws[i].repeated)
	taken := left.Cut(count)
	t.draws[i].repeated += taken.Count
	return taken
}

func (t *Tape) record(source string, values catalog.Run) {
	for i, d := range slices.Backward(t.draws) {
		if d.source != source {
			continue
		}
		if d.values.Increment == values.Increment && d.values.End().Last+values.Increment == values.First {
			t.draws[i].values.Count += values.Count
			t.draws[i].repeated += values.Count
			return
		}
		break
	}
	t.draws = append(t.draws, draw{source, values, values.Count})
}

// repeatsSet reports whether an earlier run made the same call at this point.
func (t *Tape) repeatsSet(s setting) bool {
	repeats := t.repeatedSets < len(t.sets) && t.sets[t.repeatedSets] == s
	if repeats {
		t.repeatedSets++
	}
	return repeats
}

// recordSet parts from the earlier runs, whose values no longer follow.
func (t *Tape) recordSet(s setting) {
	t.sets = append(t.sets[:t.repeatedSets], s)
	t.repeatedSets++
	for i := range t.draws {
		if d := &t.draws[i]; d.source == s.counter {
			d.values.Count = d.repeated
		}
	}
}

// newCounter is the same in each run, so that a sequence that is created again has the log that later statements have used.
func (t *Tape) newCounter(origin catalog.Position) string {
	if t.seed == uuid.Nil {
		t.seed = uuid.New()
	}
	t.counters++
	return uuid.NewSHA1(t.seed, fmt.Append(nil, t.counters, origin)).String()
}
