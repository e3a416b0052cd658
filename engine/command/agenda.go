package command

import (
	"context"

	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/objectstore"
)

// Parts is what the writes of a statement share if it has any in WITH.
type Parts map[objectstore.Location]*mutate.Joint

// Work is a step of a statement.
type Work func(context.Context) error

// agenda is the work that follows a statement's writes. It is a queue, so that a chain of cascades takes no stack.
type agenda struct {
	// open says that somebody is going to do the work.
	open        bool
	after, last []Work
}

// Together runs writes, and only then what they leave to AfterWrites and Last.
func (e *Env) Together(ctx context.Context, writes Work) error {
	a := &e.agenda
	if a.open {
		return writes(ctx)
	}
	a.open = true
	defer func() { *a = agenda{} }()
	for work := writes; work != nil; work = a.next() {
		if err := work(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *agenda) next() Work {
	for _, queue := range []*[]Work{&a.after, &a.last} {
		if len(*queue) > 0 {
			work := (*queue)[0]
			(*queue)[0] = nil
			*queue = (*queue)[1:]
			return work
		}
	}
	return nil
}

// AfterWrites does work, which may write too, when all of the statement's own writes are staged.
func (e *Env) AfterWrites(ctx context.Context, work Work) error {
	return e.enqueue(ctx, &e.agenda.after, work)
}

// Last does work when the writes of AfterWrites are staged as well.
func (e *Env) Last(ctx context.Context, work Work) error { return e.enqueue(ctx, &e.agenda.last, work) }

func (e *Env) enqueue(ctx context.Context, queue *[]Work, work Work) error {
	if !e.agenda.open {
		return e.Together(ctx, work)
	}
	*queue = append(*queue, work)
	return nil
}
