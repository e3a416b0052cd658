package catalog

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Sequence is the definition of a sequence. How far it has counted is outside the catalog, and outside transactions.
type Sequence struct {
	// Type is "smallint", "integer" or "bigint".
	Type string `json:"type"`
	Rules
	Start int64 `json:"start"`
	Cache int64 `json:"cache"`
	// Counter names the log that has the position, which is Origin while that is empty. A restart begins another.
	// It is empty for the sequence of a Delta identity column, whose position is the column's high-water mark.
	Counter string   `json:"counter,omitempty"`
	Origin  Position `json:"origin,omitzero"`
	// OwnedBy is the column with which the sequence is dropped, and Identity says that it is a part of that column.
	OwnedBy  *ColumnName `json:"ownedBy,omitempty"`
	Identity bool        `json:"identity,omitempty"`
}

// ColumnName names a table's column.
type ColumnName struct {
	Table  Name   `json:"table"`
	Column string `json:"column"`
}

// InTable reports whether a Delta identity column does the counting.
func (s *Sequence) InTable() bool { return s.Counter == "" }

// Rules say which value follows which.
type Rules struct {
	Increment int64 `json:"increment"`
	Min       int64 `json:"min"`
	Max       int64 `json:"max"`
	Cycle     bool  `json:"cycle,omitempty"`
}

// Position is PostgreSQL's last_value and is_called. Unless it was called, Last is the next value.
type Position struct {
	Last   int64 `json:"last"`
	Called bool  `json:"called,omitempty"`
}

// Run is some successive values of a sequence.
type Run struct{ First, Increment, Count int64 }

// End is the position after a run that is not empty.
func (r Run) End() Position { return Position{r.First + (r.Count-1)*r.Increment, true} }

// Cut takes up to so many values off the front.
func (r *Run) Cut(count int64) Run {
	front := Run{r.First, r.Increment, min(count, r.Count)}
	r.First += front.Count * r.Increment
	r.Count -= front.Count
	return front
}

// After returns up to so many of the values that follow a position. It stops at a limit, and is empty beyond one.
func (r Rules) After(at Position, count int64) Run {
	first := at.Last
	switch {
	case at.Called && r.stepsLeft(first) > 0:
		first += r.Increment
	case !at.Called && r.Min <= first && first <= r.Max:
	case !r.Cycle:
		return Run{}
	case r.Increment > 0:
		first = r.Min
	default:
		first = r.Max
	}
	return Run{first, r.Increment, 1 + int64(min(uint64(count-1), r.stepsLeft(first)))}
}

// stepsLeft counts without a sign, since the limits may be further apart than a bigint can say.
func (r Rules) stepsLeft(from int64) uint64 {
	switch {
	case r.Increment > 0 && from < r.Max:
		return uint64(r.Max-from) / uint64(r.Increment)
	case r.Increment < 0 && from > r.Min:
		return uint64(from-r.Min) / -uint64(r.Increment)
	}
	return 0
}

// Exhausted is the error of a sequence that has no next value.
func Exhausted(sequence *Object) error {
	end, limit := "maximum", sequence.Sequence.Max
	if sequence.Sequence.Increment < 0 {
		end, limit = "minimum", sequence.Sequence.Min
	}
	return sqlerr.New(sqlerr.SequenceLimitExceeded, "nextval: reached %s value of sequence %q (%d)", end, sequence.Name.Name, limit)
}

// SequencesOf lists the sequences that a table's columns own.
func (s *State) SequencesOf(table Name) []*Object {
	return s.objectsThat(func(o *Object) bool {
		return o.Sequence != nil && o.Sequence.OwnedBy != nil && o.Sequence.OwnedBy.Table == table
	})
}

// SequenceOf returns the sequence that gives a column its identity, or else one that the column owns, or nil.
func (s *State) SequenceOf(column ColumnName) (found *Object) {
	for _, owned := range s.SequencesOf(column.Table) {
		if q := owned.Sequence; strings.EqualFold(q.OwnedBy.Column, column.Column) && (found == nil || q.Identity || q.InTable()) {
			found = owned
		}
	}
	return found
}
