package modify

import (
	"encoding/json"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// predicateList spells a condition, which may be absent, as the history's list of predicates.
func predicateList(condition *sql.SourceExpr) string {
	if condition == nil {
		return delta.JSONList(nil)
	}
	return delta.JSONList([]string{condition.Text})
}

// mutated is what a mutation did, as the history tells it.
type mutated struct{ *mutate.Mutated }

// vectorsRemoved counts the deletion vectors that were replaced, or that went with their files.
func (m mutated) vectorsRemoved() (n int64) {
	for _, remove := range m.Actions.Removes {
		if remove.DeletionVector != nil && !remove.HasDraft() {
			n++
		}
	}
	return n
}

// changeFiles leaves out the drafts, as do all counts of files: the transaction counts what it makes of them.
func (m mutated) changeFiles() (n int64) {
	for _, file := range m.Actions.CDC {
		if !file.HasDraft() {
			n++
		}
	}
	return n
}

func (m mutated) withTimes(metrics map[string]int64) map[string]int64 {
	metrics["scanTimeMs"] = m.ScanTime.Milliseconds()
	metrics["rewriteTimeMs"] = m.RewriteTime.Milliseconds()
	metrics["executionTimeMs"] = (m.ScanTime + m.RewriteTime).Milliseconds()
	return metrics
}

// rewriteOperation describes an UPDATE or a DELETE, whose metrics differ in the name of their row count.
func (m mutated) rewriteOperation(name, rowsMetric string, where *sql.SourceExpr) delta.Operation {
	added, addedBytes := txn.Stored(m.AddedFiles)
	removed, removedBytes := txn.Stored(m.RemovedFiles)
	return delta.Operation{Name: name, Parameters: map[string]string{"predicate": predicateList(where)}, Metrics: m.withTimes(map[string]int64{
		rowsMetric:                  m.Count(sql.MergeUpdate) + m.Count(sql.MergeDelete),
		"numCopiedRows":             m.CopiedRows,
		"numAddedFiles":             added,
		"numAddedBytes":             addedBytes,
		"numRemovedFiles":           removed,
		"numRemovedBytes":           removedBytes,
		"numAddedChangeFiles":       m.changeFiles(),
		"numDeletionVectorsAdded":   m.VectorsAdded,
		"numDeletionVectorsRemoved": m.vectorsRemoved(),
		"numDeletionVectorsUpdated": m.VectorsUpdated,
	})}
}

func (m mutated) mergeOperation(on *sql.SourceExpr, clauses []sql.MergeClause, sourceRows int64) delta.Operation {
	inserted, updated := m.Count(sql.MergeInsert), m.Count(sql.MergeUpdate)
	parameters := map[string]string{
		"predicate":                    predicateList(on),
		"matchedPredicates":            clauseList(clauses, sql.Matched),
		"notMatchedPredicates":         clauseList(clauses, sql.NotMatched),
		"notMatchedBySourcePredicates": clauseList(clauses, sql.NotMatchedBySource),
	}
	added, addedBytes := txn.Stored(m.AddedFiles)
	removed, removedBytes := txn.Stored(m.RemovedFiles)
	return delta.Operation{Name: "MERGE", Parameters: parameters, Metrics: m.withTimes(map[string]int64{
		"numSourceRows":                          sourceRows,
		"numOutputRows":                          inserted + updated + m.CopiedRows,
		"numTargetRowsInserted":                  inserted,
		"numTargetRowsUpdated":                   updated,
		"numTargetRowsDeleted":                   m.Count(sql.MergeDelete),
		"numTargetRowsCopied":                    m.CopiedRows,
		"numTargetRowsMatchedUpdated":            m.Rows[dml.Action{Match: sql.Matched, Kind: sql.MergeUpdate}],
		"numTargetRowsMatchedDeleted":            m.Rows[dml.Action{Match: sql.Matched, Kind: sql.MergeDelete}],
		"numTargetRowsNotMatchedBySourceUpdated": m.Rows[dml.Action{Match: sql.NotMatchedBySource, Kind: sql.MergeUpdate}],
		"numTargetRowsNotMatchedBySourceDeleted": m.Rows[dml.Action{Match: sql.NotMatchedBySource, Kind: sql.MergeDelete}],
		"numTargetFilesAdded":                    added,
		"numTargetBytesAdded":                    addedBytes,
		"numTargetFilesRemoved":                  removed,
		"numTargetBytesRemoved":                  removedBytes,
		"numTargetChangeFilesAdded":              m.changeFiles(),
		"numTargetDeletionVectorsAdded":          m.VectorsAdded,
		"numTargetDeletionVectorsRemoved":        m.vectorsRemoved(),
		"numTargetDeletionVectorsUpdated":        m.VectorsUpdated,
	})}
}

var actionTypes = map[sql.MergeAction]string{
	sql.MergeNothing: "nothing", sql.MergeUpdate: "update", sql.MergeDelete: "delete", sql.MergeInsert: "insert",
}

func clauseList(clauses []sql.MergeClause, match sql.MergeMatch) string {
	type described struct {
		Predicate  string `json:"predicate,omitempty"`
		ActionType string `json:"actionType"`
	}
	list := []described{}
	for _, clause := range clauses {
		if clause.Match != match {
			continue
		}
		d := described{ActionType: actionTypes[clause.Action]}
		if clause.Condition != nil {
			d.Predicate = clause.Condition.Text
		}
		list = append(list, d)
	}
	return JSONParameter(list)
}

// JSONParameter spells plain data as a parameter of an operation in the history.
func JSONParameter[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}
