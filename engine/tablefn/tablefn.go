// Package tablefn is the registry of the functions that exist only in FROM, such as
// read_csv and table_changes. It is not a supported API.
//
// A new table source is a package that implements plan.BatchSource or
// plan.FileSource, and a call of [Register] that gives it a name in SQL.
package tablefn

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec/files"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Env is what a function may reach, with the rights of its caller or of the view that calls it.
type Env struct {
	files.Env
	// Table opens a Delta table as the statement sees it.
	Table func(context.Context, sql.TableName) (*delta.Snapshot, error)
}

// Function checks the arguments of a call, of which there may be none, and returns its source.
type Function func(context.Context, Env, *planner.TableCall) (plan.Source, error)

var functions = map[string]Function{}

// Register gives a function its name, in lower case. It is called from init.
func Register(name string, bind Function) {
	if functions[name] != nil {
		panic("tablefn: " + name + " is registered twice")
	}
	functions[name] = bind
}

// Names lists the functions in order.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Find returns nil if there is no function of that name.
func Find(name string) Function { return functions[name] }
