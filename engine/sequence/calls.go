// Package sequence runs nextval, currval, lastval and setval. It is not a supported API.
//
// A sequence counts in one of two places. Most have a log of their own, outside all transactions. That of a
// Delta identity column counts in the column's high-water mark, which other engines raise too. A call
// that moves such a mark back, or a mark that only its own transaction has, is staged when the statement ends.
package sequence

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/catalog/system"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// Calls serves one statement. Its workers may call the functions at the same time.
type Calls struct {
	Txn *txn.Session
	// Fork returns a reader that a worker may use.
	Fork   func() (*txn.Reader, error)
	Memory *Memory
	Tape   *Tape
	// Replaying says that the client has seen what the statement did in an earlier run.
	Replaying bool

	mu sync.Mutex
	// known has the sequences that were named or looked up, by their oids.
	known map[uint32]*catalog.Object
	// allowed has what the user is known to have the right to.
	allowed map[permission]bool
	// columns has, by the IDs of their sequences, the identity columns that were opened.
	columns map[string]*column
	// furthest has the last value that the statement's rows took from each identity column.
	furthest []current
	// staging says that the statement runs within Stage.
	staging bool
	mixture mixture
}

// use is what a statement does with a sequence.
type use uint8

const (
	reading use = iota
	recalling
	drawing
	moving
)

var privilegesFor = [...]acl.Set{reading: acl.Select, recalling: acl.Select | acl.Usage, drawing: acl.Usage | acl.Update, moving: acl.Update}

type permission struct {
	id string
	use
}

// Restarted returns a definition with a new counter, which begins at a position.
func (c *Calls) Restarted(q catalog.Sequence, at catalog.Position) catalog.Sequence {
	q.Counter = c.Tape.newCounter(at)
	q.Origin = at
	return q
}

// Name says that the statement names a sequence, and returns its oid.
func (c *Calls) Name(sequence *catalog.Object) uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	oid := system.RelationOID(sequence.Name)
	put(&c.known, oid, sequence)
	return oid
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// NamesIdentity reports whether one of the named sequences counts in a table.
func (c *Calls) NamesIdentity() bool {
	for _, sequence := range c.known {
		if sequence.Sequence.InTable() {
			return true
		}
	}
	return false
}

// open returns the sequence of an oid, if the user may use it so.
func (c *Calls) open(ctx context.Context, oid uint32, how use) (*catalog.Object, error) {
	sequence := c.known[oid]
	if sequence != nil && c.allowed[permission{sequence.ID, how}] {
		return sequence, nil
	}
	fork, err := c.Fork()
	if err != nil {
		return nil, err
	}
	if sequence == nil {
		if sequence, err = find(ctx, fork, oid); err != nil {
			return nil, err
		}
		put(&c.known, oid, sequence)
	}
	if err := checkUse(ctx, fork, sequence, how); err != nil {
		return nil, err
	}
	put(&c.allowed, permission{sequence.ID, how}, true)
	return sequence, nil
}

func find(ctx context.Context, fork *txn.Reader, oid uint32) (*catalog.Object, error) {
	state, err := fork.State(ctx)
	if err != nil {
		return nil, err
	}
	for _, sequence := range state.Objects(catalog.SequenceKind) {
		if system.RelationOID(sequence.Name) == oid {
			return sequence, nil
		}
	}
	return nil, sqlerr.New(sqlerr.WrongObjectType, "the relation with OID %d is not a sequence", oid)
}

// checkUse is the one place that holds a sequence to its user's rights.
func checkUse(ctx context.Context, fork *txn.Reader, sequence *catalog.Object, how use) error {
	needed := txn.Privilege{Holder: fork.Principal(), Object: sequence, Demand: privilegesFor[how].Whole()}
	if how < drawing {
		return fork.Need(needed)
	}
	denied := fork.CheckMayWrite(needed)
	if how != drawing || !sequence.Sequence.Identity || !sqlerr.Is(denied, sqlerr.InsufficientPrivilege) {
		return denied
	}
	// An identity column's values come with the privilege to write its rows.
	table, err := fork.Find(ctx, fork.Principal(), tableName(sequence.Sequence.OwnedBy.Table))
	if table != nil && fork.Principal().May(table, (acl.Insert|acl.Update).OnAnyColumn()) {
		return nil
	}
	return cmp.Or(err, denied)
}

func (c *Calls) keyOf(ctx context.Context, sequence *catalog.Object) (key, error) {
	if !sequence.Sequence.InTable() {
		return key{name: sequence.ID}, nil
	}
	table, err := c.tableOf(ctx, sequence)
	if err != nil {
		return key{}, err
	}
	return columnKey(table, sequence.Sequence.OwnedBy.Column), nil
}

func columnKey(table *catalog.Relation, column string) key {
	return key{table.Location, strings.ToLower(column)}
}

// Next is nextval, for as many rows as there are values.
func (c *Calls) Next(ctx context.Context, oid uint32, values []int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sequence, err := c.open(ctx, oid, drawing)
	if err != nil {
		return err
	}
	remembered, err := c.keyOf(ctx, sequence)
	if err == nil {
		err = c.mixture.draw(remembered, len(values))
	}
	for err == nil && len(values) > 0 {
		var run catalog.Run
		if run, err = c.draw(ctx, sequence, int64(len(values))); err != nil {
			break
		}
		for i := range run.Count {
			values[i] = run.First + i*run.Increment
		}
		values = values[run.Count:]
		c.Memory.noteDrawn(remembered, run.End().Last)
	}
	return err
}

// draw takes at least one value.
func (c *Calls) draw(ctx context.Context, sequence *catalog.Object, count int64) (catalog.Run, error) {
	if sequence.Sequence.InTable() {
		return c.drawIdentities(ctx, sequence, count)
	}
	return c.taped(sequence, count, func() (catalog.Run, error) {
		if cached := c.Memory.takeCached(sequence, count); cached.Count > 0 {
			return cached, nil
		}
		drawn, err := c.Txn.Draw(ctx, sequence, max(count, sequence.Sequence.Cache))
		taken := drawn.Cut(count)
		if drawn.Count > 0 {
			c.Memory.cache(sequence, drawn)
		}
		return taken, err
	})
}

// taped draws anew only when an earlier run of the statement has left no values.
func (c *Calls) taped(sequence *catalog.Object, count int64, draw func() (catalog.Run, error)) (catalog.Run, error) {
	source := cmp.Or(sequence.Sequence.Counter, sequence.ID)
	if repeated := c.Tape.repeat(source, count); repeated.Count > 0 {
		return repeated, nil
	}
	drawn, err := draw()
	if err == nil {
		c.Tape.record(source, drawn)
	}
	return drawn, err
}

// Current is currval.
func (c *Calls) Current(ctx context.Context, oid uint32) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sequence, err := c.open(ctx, oid, recalling)
	if err != nil {
		return 0, err
	}
	remembered, err := c.keyOf(ctx, sequence)
	if err == nil {
		err = c.mixture.read(remembered)
	}
	value, known := c.Memory.Recall().of(remembered)
	if err == nil && !known {
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "currval of sequence %q is not yet defined in this session", sequence.Name.Name)
	}
	return value, err
}

// Last is lastval.
func (c *Calls) Last() (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.mixture.readLast(); err != nil {
		return 0, err
	}
	recalled := c.Memory.Recall()
	value, known := recalled.of(recalled.last)
	if !known {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return value, nil
}

// Set is setval.
func (c *Calls) Set(ctx context.Context, oid uint32, to catalog.Position) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sequence, err := c.open(ctx, oid, moving)
	if err != nil {
		return err
	}
	if rules := sequence.Sequence.Rules; to.Last < rules.Min || to.Last > rules.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence %q (%d..%d)",
			to.Last, sequence.Name.Name, rules.Min, rules.Max)
	}
	remembered, err := c.keyOf(ctx, sequence)
	if err == nil {
		err = c.mixture.set(remembered)
	}
	if err == nil {
		err = c.set(ctx, sequence, to)
	}
	if err == nil {
		c.Memory.noteSet(remembered, to)
	}
	return err
}

func (c *Calls) set(ctx context.Context, sequence *catalog.Object, to catalog.Position) error {
	call := setting{sequence.Sequence.Counter, to}
	switch {
	case sequence.Sequence.InTable():
		return c.setIdentity(ctx, sequence, to)
	case c.Tape.repeatsSet(call):
		return nil
	case c.Replaying:
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access: sequence %q would now be set to another value", sequence.Name.Name)
	}
	err := c.Txn.SetCounter(ctx, sequence, to)
	if err == nil {
		c.Tape.recordSet(call)
	}
	return err
}

// Position returns how far a sequence has counted, if the user may read it.
func (c *Calls) Position(ctx context.Context, sequence *catalog.Object) (catalog.Position, error) {
	oid := c.Name(sequence)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.open(ctx, oid, reading); err != nil {
		return catalog.Position{}, err
	}
	if !sequence.Sequence.InTable() {
		return c.Txn.CounterPosition(ctx, sequence)
	}
	column, err := c.columnOf(ctx, sequence)
	if err != nil {
		return catalog.Position{}, err
	}
	return column.position(), nil
}

// NoteWrite says that the statement writes rows.
func (c *Calls) NoteWrite() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mixture.writes = true
}

// NoteIdentity makes the current value the last of some that rows have taken from a table's identity column.
func (c *Calls) NoteIdentity(table *catalog.Relation, column string, values []int64, step int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	value := values[len(values)-1]
	noted := current{columnKey(table, column), value}
	if err := c.mixture.draw(noted.key, len(values)); err != nil {
		return err
	}
	// Workers may come here in another order than they drew in.
	switch i := slices.IndexFunc(c.furthest, func(f current) bool { return f.key == noted.key }); {
	case i < 0:
		c.furthest = append(c.furthest, noted)
	case (value > c.furthest[i].value) == (step > 0):
		c.furthest[i] = noted
	default:
		return nil
	}
	c.Memory.noteDrawn(noted.key, value)
	return nil
}
