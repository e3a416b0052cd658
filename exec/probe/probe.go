// Package probe finds out which keys occur in some rows of a table, and how often. Constraints are
// built on it. It is not a supported API.
//
// A question is a join of the wanted keys with the rows, so it prunes files, row groups and pages as any
// query does, and spills when memory is short. Keys are equal as in GROUP BY.
//
// Before that join, the rows are narrowed by what is in memory, which for a few new keys mostly leaves none:
//
//	large files  by their bounds in the log                 (zones.go)
//	small files  by the engine's [Index] of their keys      (index.go, files.go)
//	held rows    by the transaction's own index of theirs   (held.go)
//
// The indexes hold hashes, and only ever rule out. What is found is always found in the rows.
package probe

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize"
	"github.com/deltasql/deltasql/planner/plan"
)

// Frequency is how often a key occurs.
type Frequency uint8

// The frequencies.
const (
	Never Frequency = iota
	AtLeastOnce
	MoreThanOnce
)

// Question asks for those of the wanted keys that occur so often as the key of some rows. The keys' types must be the same.
type Question struct {
	Wanted Set
	Occur  Frequency
	As     *Key
	In     Rows
}

// Prober answers questions. Any goroutine may use it, also after the statement.
type Prober struct {
	options exec.Options
	index   *Index
}

// New returns a prober with a statement's resources.
func New(options exec.Options, index *Index) Prober {
	// A key depends on its row alone.
	options.Env = &expr.Env{}
	options.Analyzed = nil
	return Prober{options, index}
}

// Env evaluates keys.
func (p Prober) Env() *expr.Env { return p.options.Env }

// Each passes the keys that answer a question to a function, which borrows them. One that is wanted twice may come twice.
func (p Prober) Each(ctx context.Context, q Question, take func(keys *vector.Batch) error) error {
	if q.Wanted.IsEmpty() {
		return nil
	}
	var err error
	if q.In, err = p.narrow(ctx, q); err != nil || q.In.IsEmpty() && q.Occur != Never {
		return err
	}
	if q.isLookup() {
		answers, err := p.lookUp(ctx, q)
		if !answers {
			return err
		}
		return take(q.Wanted.listed)
	}
	b := builder{&plan.IDs{}}
	root, err := b.answer(q)
	if err != nil {
		return err
	}
	return p.run(ctx, b, root, take)
}

// First returns one key that answers a question, or nil.
func (p Prober) First(ctx context.Context, q Question) ([]vector.Value, error) {
	return first(func(take func(*vector.Batch) error) error { return p.Each(ctx, q, take) })
}

// Repeated returns a key that a set has more than once, or nil.
func (p Prober) Repeated(ctx context.Context, set Set) ([]vector.Value, error) {
	if set.IsEmpty() {
		return nil, nil
	}
	if set.listed != nil {
		return repeatedIn(set.listed), nil
	}
	b := builder{&plan.IDs{}}
	root, err := b.repeated(b.set(set))
	if err != nil {
		return nil, err
	}
	return first(func(take func(*vector.Batch) error) error { return p.run(ctx, b, root, take) })
}

func repeatedIn(listed *vector.Batch) []vector.Value {
	if listed.Rows < 2 {
		return nil
	}
	numbers := make([]int32, listed.Rows)
	keys.NewTable(spill.TypesOf(listed)).Insert(listed.Columns, numbers)
	seen := make([]bool, listed.Rows)
	for row, number := range numbers {
		if seen[number] {
			return listed.Row(row)
		}
		seen[number] = true
	}
	return nil
}

var errEnough = errors.New("a key was found")

func first(each func(take func(*vector.Batch) error) error) (key []vector.Value, err error) {
	err = each(func(keys *vector.Batch) error {
		key = keys.Row(0)
		return errEnough
	})
	if key != nil {
		return key, nil
	}
	return nil, err
}

func (p Prober) run(ctx context.Context, b builder, root plan.Node, take func(*vector.Batch) error) error {
	query := &plan.Query{Root: root, IDs: b.ids}
	if err := optimize.Optimize(query, optimize.Options{Env: p.options.Env, Verify: p.options.Verify}); err != nil {
		return err
	}
	return exec.Each(ctx, query.Root, p.options, take)
}
