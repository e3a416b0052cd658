package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/objectstore"
)

// ErrGivenUp refuses a decision that others have stopped waiting for.
var ErrGivenUp = errors.New("other writers gave the transaction up")

// marks are the catalog's own values. A change replaces them whole.
type marks struct {
	// ID tells this catalog's fences and epochs from those of another that shares a table.
	ID string `json:"id"`
	// Horizon is the earliest version at which a transaction may have begun to fence, and still be decided.
	Horizon int64 `json:"horizon,omitempty"`
	// Skewed is the version of the last decision that rested on a table that it did not write.
	Skewed int64 `json:"skewed,omitempty"`
}

// Part is one table of a transaction that is committed, and may not be published there yet.
type Part struct {
	Transaction string    `json:"transaction"`
	TableID     string    `json:"tableId"`
	Decided     time.Time `json:"decided"`
	// Managed says that UNDROP may give the table another folder.
	Managed bool `json:"managed,omitempty"`
	// Root is where the table was at that time.
	Root objectstore.Location `json:"-"`
}

// commits is the part of a state that is about transactions. Its lists are short, and are replaced when they change.
type commits struct {
	marks
	parts  []*Part
	claims []*Claim
}

func (s *commits) applyToCommits(c Change) {
	if c.forget != "" {
		s.parts = slices.DeleteFunc(slices.Clone(s.parts), func(p *Part) bool { return p.Transaction == c.forget })
		s.claims = slices.DeleteFunc(slices.Clone(s.claims), func(claim *Claim) bool { return claim.ID == c.forget })
	}
	switch {
	case c.marks != nil:
		s.marks = *c.marks
	case c.part != nil:
		s.parts = append(slices.Clip(s.parts), c.part)
	case c.claim != nil:
		s.claims = append(slices.Clip(s.claims), c.claim)
	}
}

func (s *commits) rebuildCommits() []Change {
	changes := []Change{{marks: new(s.marks)}}
	for _, part := range s.parts {
		changes = append(changes, Change{part: part})
	}
	for _, claim := range s.claims {
		changes = append(changes, Change{claim: claim})
	}
	return changes
}

// Version counts the catalog's commits, and is the epoch of what is committed to tables meanwhile.
func (s *State) Version() int64 { return s.version }

// ID is "" until the catalog's first commit.
func (s *State) ID() string { return s.commits.ID }

// Parts lists the tables of the decided transactions that are not forgotten.
func (s *State) Parts() []*Part { return s.commits.parts }

// Decided reports whether a transaction is committed and not forgotten.
func (s *State) Decided(transaction string) bool {
	return slices.ContainsFunc(s.commits.parts, func(p *Part) bool { return p.Transaction == transaction })
}

// Bars reports whether a transaction that began to fence at a version can no longer be decided.
func (s *State) Bars(since int64) bool { return since < s.commits.Horizon || since > s.version }

// SkewedSince reports whether a decision after a version rested on a table that it did not write.
func (s *State) SkewedSince(version int64) bool { return s.commits.Skewed > version }

// HasDropped reports whether the table with an ID has been dropped from a root, and can be brought back.
func (s *State) HasDropped(root objectstore.Location, tableID string) bool {
	for _, d := range s.dropped {
		if d.Table.TableID == tableID && d.root() == root && d.ownsFiles() && (d.Stage == leaving || d.Stage == kept) {
			return true
		}
	}
	return false
}

// Locate returns the root of a part's table, unless that is dropped and can be brought back, or is being moved.
func (s *State) Locate(part *Part) (root objectstore.Location, inPlace bool) {
	if !part.Managed {
		// A copy of a table has its ID.
		return part.Root, !s.HasDropped(part.Root, part.TableID) && !s.Arriving(part.Root)
	}
	switch places := s.placesOf(&Relation{Origin: Managed, TableID: part.TableID, Location: part.Root}); {
	case len(places) == 0:
		return part.Root, true
	case len(places) == 1 && places[0].parking == "":
		return places[0].root, true
	}
	return objectstore.Location{}, false
}

// Decision is the part of a commit that decides a transaction over tables that exist.
type Decision struct {
	// Since is the version at which it began to fence.
	Since int64
	// Fenced says that it has put fences, and Parts are those that are to be published.
	Fenced bool
	Parts  []*Part
	// Skewed says that it rests on a table that it does not write.
	Skewed bool
	// Validate is called on each state that the decision is about to follow.
	Validate func(ctx context.Context, latest *State) error
}

func (d *Decision) changes(ctx context.Context, latest *State) ([]Change, error) {
	if d == nil {
		return nil, nil
	}
	if d.Fenced && latest.Bars(d.Since) {
		return nil, ErrGivenUp
	}
	var changes []Change
	for _, part := range d.Parts {
		changes = append(changes, Change{part: part})
	}
	if d.Skewed {
		changes = append(changes, latest.marked(func(m *marks) { m.Skewed = latest.version + 1 }))
	}
	return changes, d.Validate(ctx, latest)
}

// marked returns a change of the marks, which gives the catalog an ID if it has none.
func (s *State) marked(change func(*marks)) Change {
	next := s.commits.marks
	next.ID = cmp.Or(next.ID, uuid.NewString())
	change(&next)
	return Change{marks: &next}
}

func (s *State) touched() Change { return s.marked(func(*marks) {}) }

// Bar returns a state in which a transaction is decided, or else never will be.
func (c *Catalog) Bar(ctx context.Context, transaction string, since int64) (*State, error) {
	return c.append(ctx, func(latest *State) ([]Change, error) {
		if latest.Decided(transaction) || latest.Bars(since) {
			return nil, nil
		}
		return []Change{latest.marked(func(m *marks) { m.Horizon = since + 1 })}, nil
	})
}

// EndEpoch returns a state that is later than the given one, which has just been loaded, and has an ID.
func (c *Catalog) EndEpoch(ctx context.Context, state *State) (*State, error) {
	if cached := c.Cached(); cached.version > state.version && cached.ID() != "" {
		return cached, nil
	}
	known := func(ctx context.Context) (*State, error) {
		if own := c.appended.Load(); own != nil && own.after.version > state.version || c.Cached() != state {
			return c.Load(ctx)
		}
		return state, nil
	}
	return c.appendTo(ctx, known, func(latest *State) ([]Change, error) {
		if latest.version > state.version && latest.ID() != "" {
			return nil, nil
		}
		return []Change{latest.touched()}, nil
	})
}

// Forget has this process's next commit drop a transaction whose fences are all closed.
func (c *Catalog) Forget(transaction string) { c.published.Store(transaction, true) }

// Forgets reports whether Forget has been called for a transaction that the catalog still has.
func (c *Catalog) Forgets(transaction string) bool {
	_, found := c.published.Load(transaction)
	return found
}

// withUpkeep adds to a commit what needs none of its own.
func (c *Catalog) withUpkeep(latest *State, changes []Change) []Change {
	var upkeep []Change
	if latest.ID() == "" && !slices.ContainsFunc(changes, func(c Change) bool { return c.marks != nil }) {
		upkeep = append(upkeep, latest.touched())
	}
	forgotten := map[string]bool{}
	for transaction := range c.published.Range {
		if id := transaction.(string); latest.Decided(id) {
			forgotten[id] = true
		} else {
			c.published.Delete(id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(forgotten)) {
		upkeep = append(upkeep, Change{forget: id})
	}
	return append(upkeep, changes...)
}
