// Package dml binds the statements that change rows. It is not a supported API.
//
// An insertion is a plan whose rows have the table's columns. UPDATE, DELETE,
// MERGE and ON CONFLICT all become a [Mutation]: a plan with one row for each
// change, which says what to do, to which stored row, and with which new values.
// Rows that stay as they are never appear in it.
//
//	Project   new values, old values, action, file, position
//	  Filter  some clause applies
//	    Join  the table, with each row's file and position, and the source
//
// What a table demands of every row, whichever statement made it, is in [Rules].
package dml

import (
	"sync/atomic"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Rules are expressions over one row of a table.
type Rules struct {
	// Layout holds the ID by which the expressions read each of the table's columns.
	Layout []expr.ColumnID
	// Completed is the row with its generated columns, or nil if the table has none.
	Completed []expr.Expr
	// Checks apply to the completed row.
	Checks []Check
}

// Check is a condition that every row must meet.
type Check struct {
	// Name is the constraint as an error names it.
	Name     string
	Violated expr.Expr
	// Message, if set, is the whole of the error's.
	Message string
}

// Action is what a row of a Mutation does.
type Action struct {
	Match sql.MergeMatch
	Kind  sql.MergeAction
}

// Mutation changes and adds rows.
type Mutation struct {
	Root plan.Node
	// Target is the source of the plan's scan of the table.
	Target *plan.DeltaTable
	// Actions are indexed by the integer in ActionColumn.
	Actions []Action

	// These are positions among Root's columns. New has the table's columns and
	// Tracking its TrackingFields; both are empty if rows are only deleted. Old
	// has the table's columns if they are needed. Keys name a target row in an error.
	New, Tracking, Old, Keys                 []int
	ActionColumn, FileColumn, PositionColumn int
	KeyNames                                 []string

	// Returned are the positions of what RETURNING reads beside the table's row.
	Returned []int
	// RepeatsAllowed lets the first of several changes to one row win, in place of an error.
	RepeatsAllowed bool
	// Unique are the keys in which the inserted rows must differ from each other.
	Unique []UniqueKey
	// Ordered says that the changes must be taken in the order of Root's rows, since the first with a key wins.
	Ordered bool
	// Arbiters names the indexes in which an inserted row is known to differ from all stored ones.
	Arbiters []string
	// Selection, if set, is a scan that has the whole condition of a plain DELETE as its filters.
	Selection *plan.Scan
	// SourceRows is that of the plan.Count over a MERGE's source.
	SourceRows *atomic.Int64

	origin
}

// UniqueKey is some positions among the columns of a Mutation's Root.
type UniqueKey struct {
	Parts []int
	// A row with a NULL in any of Present has no key.
	Present []int
}

// Has reports whether any clause has the kind of action.
func (m *Mutation) Has(kind sql.MergeAction) bool {
	for _, action := range m.Actions {
		if action.Kind == kind {
			return true
		}
	}
	return false
}

// Removes reports whether any clause takes stored rows out of the table.
func (m *Mutation) Removes() bool { return m.Has(sql.MergeUpdate) || m.Has(sql.MergeDelete) }

// TrackingFields are the hidden columns in which a rewritten row keeps its ID
// and its commit version. There are none unless the table tracks rows.
func TrackingFields(table *delta.Snapshot) []vector.Field {
	rowID, commitVersion, enabled := table.RowTrackingColumns()
	if !enabled {
		return nil
	}
	return []vector.Field{{Name: rowID, Type: vector.Int64Type}, {Name: commitVersion, Type: vector.Int64Type}}
}
