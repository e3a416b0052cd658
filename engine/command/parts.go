package command

import (
	"context"

	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/objectstore"
)

// Parts is what the writes of a statement share if it has any in WITH.
type Parts struct {
	Tables map[objectstore.Location]*mutate.Joint
	after  []func(context.Context) error
}

// AfterWrites does work when all of the statement's writes are staged: at once, unless it has Parts.
func (e *Env) AfterWrites(ctx context.Context, work func(context.Context) error) error {
	if e.Parts == nil {
		return work(ctx)
	}
	e.Parts.after = append(e.Parts.after, work)
	return nil
}

// EndParts does the work that AfterWrites has put off.
func (e *Env) EndParts(ctx context.Context) error {
	after := e.Parts.after
	e.Parts = nil
	for _, work := range after {
		if err := work(ctx); err != nil {
			return err
		}
	}
	return nil
}
