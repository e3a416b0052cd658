package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/scan"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// readsOf returns which files a mutation's outcome depends on: those that pass
// the filters of the table's scans in its optimized plan.
func (j *job) readsOf(ctx context.Context, mutation *dml.Mutation, optimized plan.Node) (delta.Reads, error) {
	if j.removesJointly() {
		return delta.Reads{WholeTable: true}, nil
	}
	var scans []*plan.Scan
	plan.Walk(optimized, func(node plan.Node) bool {
		if s, ok := node.(*plan.Scan); ok && s.Source == mutation.Target {
			scans = append(scans, s)
		}
		return true
	})
	if mutation.Selection != nil {
		scans = []*plan.Scan{mutation.Selection}
	}
	all := delta.Reads{WholeTable: len(scans) == 0}
	for _, s := range scans {
		reads, err := j.readsOfScan(ctx, s)
		if err != nil {
			return delta.Reads{}, err
		}
		all = all.Union(reads)
	}
	return all, nil
}

func (j *job) readsOfScan(ctx context.Context, s *plan.Scan) (delta.Reads, error) {
	if len(s.Filters) == 0 {
		return delta.Reads{WholeTable: true}, nil
	}
	// The predicate is called at commit, when the statement's context has ended.
	ctx = context.WithoutCancel(ctx)
	env := j.env.Exec.Env
	table := j.target.Snapshot
	// It must not keep the statement's files, and so their drafts, in memory.
	definition := mutate.WithFiles(table, nil)
	schema := s.Source.Fields()
	detached := *s
	detached.Source = nil
	match := func(files *delta.Files) ([]int, error) {
		over := detached
		over.Source = &plan.DeltaTable{Snapshot: mutate.WithFiles(definition, files), Schema: schema}
		matches, err := scan.MatchFiles(ctx, &over, env)
		return matches.Some, err
	}
	read, err := match(table.Files)
	reads := delta.Reads{Predicates: anyOf(match)}
	for _, index := range read {
		// A file with a draft is the transaction's own, or was listed when it got the draft.
		if file := table.Files.Adds[index]; !file.HasDraft() {
			reads.Files = append(reads.Files, file)
		}
	}
	return reads, err
}

// scansOfTable counts a plan's scans of any version of the job's table.
func (j *job) scansOfTable(root plan.Node) (scans int) {
	plan.Walk(root, func(node plan.Node) bool {
		if s, ok := node.(*plan.Scan); ok {
			if table, ok := s.Source.(*plan.DeltaTable); ok && table.Snapshot.Table.Root == j.table.Location {
				scans++
			}
		}
		return true
	})
	return scans
}

// anyOf makes a read predicate of a function that chooses files.
func anyOf[T any](choose func(*delta.Files) ([]T, error)) []func(*delta.Files) (bool, error) {
	return []func(*delta.Files) (bool, error){func(added *delta.Files) (bool, error) {
		chosen, err := choose(added)
		return len(chosen) > 0, err
	}}
}
