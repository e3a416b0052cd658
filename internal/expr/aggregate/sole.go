package aggregate

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Sole returns the function that picks a group's result of f from among NULLs.
// A group with only NULLs has the result of no rows.
func (f *Function) Sole() *Function {
	sole := pickFunction([]*vector.Type{f.Result}, pickRule{})
	if empty := f.Empty(); !empty.Null {
		sole.newStates = func(*expr.Env) States { return &picksOrEmpty{newPicks(sole.Params, pickRule{}), empty} }
	}
	return sole
}

type picksOrEmpty struct {
	*picks
	empty vector.Value
}

func (p *picksOrEmpty) Merge(to []int32, other States, from []int32) error {
	return p.picks.Merge(to, other.(*picksOrEmpty).picks, from)
}

func (p *picksOrEmpty) Results(out *vector.Vector, first int) error {
	if err := p.picks.Results(out, first); err != nil || !out.HasNulls() {
		return err
	}
	out.Reset(out.Type, 0)
	for _, row := range p.rows {
		if row < 0 {
			out.AppendValue(p.empty)
		} else {
			out.AppendRow(p.winners.Columns[0], int(row))
		}
	}
	return nil
}
