package engine

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/txn"
)

// maxCheckedRows bounds the locked rows that a transaction can look for again.
const maxCheckedRows = 500_000

// rowChecks keep the promise of row locks in a transaction that cannot be replayed, so that it
// need not fail at every change to their tables. They look for the rows in what others wrote.
type rowChecks struct {
	// suffice says of each locked table whether the checks cover all that is locked in it.
	suffice map[objectstore.Location]bool
	rows    int
	// active is set at the commit, if there is no replay.
	active bool
}

func (s *Session) rowChecks() *rowChecks {
	if s.transaction.checks == nil {
		s.transaction.checks = &rowChecks{suffice: map[objectstore.Location]bool{}}
	}
	return s.transaction.checks
}

// requireLocked follows a statement that has taken its locks.
func (s *Session) requireLocked(ctx context.Context, locks *statementLocks, resources exec.Options) error {
	c := s.rowChecks()
	for _, request := range locks.tables {
		if request.Mode.ExcludesWriters() {
			c.suffice[request.Table] = false
		}
	}
	for _, table := range locks.rows {
		if !table.explicit || len(table.rows) == 0 {
			continue
		}
		c.rows += len(table.rows)
		sufficed, known := c.suffice[table.relation.Location]
		suffices := (sufficed || !known) && !table.tooMany && c.rows <= maxCheckedRows
		c.suffice[table.relation.Location] = suffices
		if !suffices {
			continue
		}
		verify := func(ctx context.Context, others txn.Others) error {
			if !c.active {
				return nil
			}
			return findAgain(ctx, table.relation, table.rows, others, resources)
		}
		if err := s.txn.Require(ctx, txn.Check{Table: table.relation, Verify: verify}); err != nil {
			return err
		}
	}
	return nil
}

// relyOnRowChecks precedes a commit that has no replay.
func (s *Session) relyOnRowChecks() {
	c := s.transaction.checks
	if c == nil || s.isolation() == txn.Serializable {
		return
	}
	c.active = true
	for table, suffice := range c.suffice {
		if suffice {
			s.txn.StopValidating(table)
		}
	}
}

// findAgain fails if others have removed a locked row more often than they have added it.
func findAgain(ctx context.Context, table *catalog.Relation, locked []planner.LockedRow, others txn.Others, resources exec.Options) error {
	missing := make(map[uint64]int, len(locked))
	for _, row := range locked {
		missing[row.Content] = 0
	}
	touched := false
	count := func(files []*action.Add, step int) error {
		return eachFingerprint(ctx, others.Table, files, resources, func(row uint64) {
			if _, isLocked := missing[row]; isLocked {
				missing[row] += step
				touched = true
			}
		})
	}
	if err := count(probe.Removed(others.Removed).Files, 1); err != nil || !touched {
		return err
	}
	if err := count(others.Added, -1); err != nil {
		return err
	}
	for _, times := range missing {
		if times > 0 {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
				WithDetail("A locked row of table %q has changed.", table.Name.Name).WithHint("Run the transaction again.")
		}
	}
	return nil
}

func eachFingerprint(ctx context.Context, table *delta.Snapshot, files []*action.Add, resources exec.Options, see func(uint64)) error {
	if len(files) == 0 {
		return nil
	}
	source := &plan.DeltaTable{Snapshot: mutate.WithFiles(table, table.FilesOf(files)), Schema: table.Schema.Columns()}
	_, scan := planner.New(ctx, planner.Options{}).Scan(&planner.Table{Source: source}, "")
	var prints []uint64
	return exec.Each(ctx, scan, resources, func(batch *vector.Batch) error {
		prints = keys.Fingerprints(prints, batch.Columns, batch.Rows)
		for _, row := range prints {
			see(row)
		}
		return nil
	})
}
