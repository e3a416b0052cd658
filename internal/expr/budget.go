package expr

import (
	"context"
	"errors"
	"math/bits"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Memory counts bytes against the memory limit. Workers call it concurrently.
type Memory interface {
	Grow(ctx context.Context, bytes int64) error
	Shrink(bytes int64)
}

// errTooWide ends an attempt at more rows than a budget has room for.
var errTooWide = errors.New("too many rows for one batch")

// budget bounds the text and the lists that one worker's expressions make.
//
// Rows are evaluated in attempts, at first a whole batch. One that would make more than
// vector.BatchBytes is given up, and fewer rows are tried; the number recovers as rows
// get narrow. A single row may make more, which is counted against the memory limit.
// Steps whose results have a fixed width never come here.
type budget struct {
	env *Env
	// rows is the most that an attempt takes: a power of two, or 0 for any number.
	rows    int
	replays []*replay

	// divisible says that fewer rows would make less in the step that is running.
	divisible bool
	// made is what the attempt's finished steps hold, and room what they may.
	made, room int
	// widest is the most that a step of the attempt has read.
	widest   int
	reserved int
	// refusal outlasts a kernel that makes NULL of errors.
	refusal error
}

// withBudget returns a copy of an Env, which may be nil, with a budget of its own.
func (env *Env) withBudget() *Env {
	own := &struct {
		env    Env
		budget budget
	}{}
	if env != nil {
		own.env = *env
	}
	own.env.budget = &own.budget
	own.budget = budget{env: &own.env, room: vector.BatchBytes}
	return &own.env
}

// Afford asks whether the running kernel's result may come to so many bytes, over all its rows.
// The kernel returns the error, if there is one.
func (env *Env) Afford(bytes int) error {
	if b := env.budget; b != nil && b.made+bytes > b.room {
		return b.extend(bytes)
	}
	return nil
}

// maxValue is the size of the largest value, of which a writer or a sort holds a few copies.
func (env *Env) maxValue() int { return max(int(env.MemoryLimit/4), vector.BatchBytes) }

func (b *budget) extend(bytes int) error {
	switch {
	case b.divisible:
		b.refusal = errTooWide
	case b.env.MemoryLimit > 0 && bytes > b.env.maxValue():
		b.refusal = b.exhausted("a value", bytes, b.env.maxValue())
	default:
		b.refusal = b.reserve(b.made + bytes)
	}
	return b.refusal
}

// reserve makes room for a total, and a little more so that a growing value seldom asks.
func (b *budget) reserve(total int) error {
	env := b.env
	if most := max(int(env.MemoryLimit), vector.BatchBytes); env.MemoryLimit > 0 && total > most {
		return b.exhausted("one row of an expression", total, most)
	}
	more := total + vector.BatchBytes/4 - b.room
	if env.Memory != nil {
		if err := env.Memory.Grow(env.Context, int64(more)); err != nil {
			return err
		}
		b.reserved += more
	}
	b.room += more
	return nil
}

func (b *budget) exhausted(what string, bytes, most int) error {
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s needs %d bytes or more, and the limit of %d bytes allows it %d",
		what, bytes, b.env.MemoryLimit, most).WithHint("Raise --memory-limit.")
}

// expect comes before a step that may copy so many bytes of its operands.
func (b *budget) expect(bytes int) error {
	b.widest = max(b.widest, bytes)
	if b.divisible && (bytes > b.room || b.made > b.room) {
		return errTooWide
	}
	return nil
}

// charge comes after a step that made so many bytes.
func (b *budget) charge(bytes int) error {
	b.made += bytes
	if b.made > b.room && !b.divisible {
		return b.reserve(b.made)
	}
	return nil
}

// release ends the count of what the last attempt made.
func (b *budget) release() {
	if b.reserved > 0 {
		b.env.Memory.Shrink(int64(b.reserved))
	}
	b.made, b.widest, b.reserved = 0, 0, 0
	b.room = vector.BatchBytes
	b.refusal = nil
}

// inPieces computes some rows, as many at a time as the budget allows, and has each piece used before the next.
func (b *budget) inPieces(rows int, compute, use func(from, to int) error) error {
	defer b.release()
	for _, r := range b.replays {
		r.forget()
	}
	// Pieces that only shrink end where an abandoned one did, on which replays rely.
	shrunk := false
	for from := 0; from < rows; {
		to := rows
		if b.rows > 0 {
			to = min(to, from+b.rows)
		}
		b.release()
		b.divisible = to-from > 1
		err := compute(from, to)
		abandoned := errors.Is(err, errTooWide)
		for _, r := range b.replays {
			r.endAttempt(abandoned)
		}
		if abandoned {
			b.rows = 1 << max(bits.Len(uint(to-from))-3, 0)
			shrunk = true
			continue
		}
		if err != nil {
			return err
		}
		if !shrunk && to-from == b.rows && max(b.made, b.widest) < vector.BatchBytes/3 {
			b.rows *= 2
		}
		if err := use(from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// replay keeps what a volatile step gave in an abandoned attempt for the attempts
// that follow, so that a function such as nextval runs once for each row.
type replay struct {
	compute     step
	fresh, kept *vector.Vector
	// next is the first row of kept that no finished attempt has used.
	next, taken int
	view        vector.Vector
}

func (b *budget) replaying(compute step) step {
	r := &replay{compute: compute}
	b.replays = append(b.replays, r)
	return r.eval
}

func (r *replay) eval(in input) (_ *vector.Vector, err error) {
	if r.kept == nil || r.next == r.kept.Len() {
		r.fresh, err = r.compute(in)
		return r.fresh, err
	}
	r.taken = in.rows()
	r.view.Slice(r.kept, r.next, r.next+r.taken)
	return &r.view, nil
}

func (r *replay) endAttempt(abandoned bool) {
	switch {
	case !abandoned:
		r.next += r.taken
	case r.fresh != nil:
		r.kept = r.fresh.Clone()
		r.next = 0
	}
	r.fresh = nil
	r.taken = 0
}

func (r *replay) forget() { r.kept = nil }
