package modify

import (
	"encoding/json"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
)

// predicateList spells a condition, which may be absent, as the history's list of predicates.
func predicateList(condition *sql.SourceExpr) string {
	if condition == nil {
		return delta.JSONList(nil)
	}
	return delta.JSONList([]string{condition.Text})
}

func totalSize(files []*delta.Add) (bytes int64) {
	for _, file := range files {
		bytes += file.Size
	}
	return bytes
}

// vectorsRemoved counts the deletion vectors that were replaced, or that went with their files.
func (m *mutated) vectorsRemoved() (n int64) {
	for _, remove := range m.actions.Removes {
		if remove.DeletionVector != nil {
			n++
		}
	}
	return n
}

func (m *mutated) withTimes(metrics map[string]int64) map[string]int64 {
	metrics["scanTimeMs"], metrics["rewriteTimeMs"] = m.scanTime.Milliseconds(), m.rewriteTime.Milliseconds()
	metrics["executionTimeMs"] = (m.scanTime + m.rewriteTime).Milliseconds()
	return metrics
}

// rewriteOperation describes an UPDATE or a DELETE, whose metrics differ in the name of their row count.
func (m *mutated) rewriteOperation(name, rowsMetric string, where *sql.SourceExpr) delta.Operation {
	return delta.Operation{Name: name, Parameters: map[string]string{"predicate": predicateList(where)}, Metrics: m.withTimes(map[string]int64{
		rowsMetric:                  m.count(sql.MergeUpdate) + m.count(sql.MergeDelete),
		"numCopiedRows":             m.copiedRows,
		"numAddedFiles":             int64(len(m.addedFiles)),
		"numAddedBytes":             totalSize(m.addedFiles),
		"numRemovedFiles":           int64(len(m.removedFiles)),
		"numRemovedBytes":           totalSize(m.removedFiles),
		"numAddedChangeFiles":       int64(len(m.actions.CDC)),
		"numDeletionVectorsAdded":   m.vectorsAdded,
		"numDeletionVectorsRemoved": m.vectorsRemoved(),
		"numDeletionVectorsUpdated": m.vectorsUpdated,
	})}
}

func (m *mutated) mergeOperation(on *sql.SourceExpr, clauses []sql.MergeClause, sourceRows int64) delta.Operation {
	inserted, updated := m.count(sql.MergeInsert), m.count(sql.MergeUpdate)
	parameters := map[string]string{
		"predicate":                    predicateList(on),
		"matchedPredicates":            clauseList(clauses, sql.Matched),
		"notMatchedPredicates":         clauseList(clauses, sql.NotMatched),
		"notMatchedBySourcePredicates": clauseList(clauses, sql.NotMatchedBySource),
	}
	return delta.Operation{Name: "MERGE", Parameters: parameters, Metrics: m.withTimes(map[string]int64{
		"numSourceRows":                          sourceRows,
		"numOutputRows":                          inserted + updated + m.copiedRows,
		"numTargetRowsInserted":                  inserted,
		"numTargetRowsUpdated":                   updated,
		"numTargetRowsDeleted":                   m.count(sql.MergeDelete),
		"numTargetRowsCopied":                    m.copiedRows,
		"numTargetRowsMatchedUpdated":            m.rows[dml.Action{Match: sql.Matched, Kind: sql.MergeUpdate}],
		"numTargetRowsMatchedDeleted":            m.rows[dml.Action{Match: sql.Matched, Kind: sql.MergeDelete}],
		"numTargetRowsNotMatchedBySourceUpdated": m.rows[dml.Action{Match: sql.NotMatchedBySource, Kind: sql.MergeUpdate}],
		"numTargetRowsNotMatchedBySourceDeleted": m.rows[dml.Action{Match: sql.NotMatchedBySource, Kind: sql.MergeDelete}],
		"numTargetFilesAdded":                    int64(len(m.addedFiles)),
		"numTargetBytesAdded":                    totalSize(m.addedFiles),
		"numTargetFilesRemoved":                  int64(len(m.removedFiles)),
		"numTargetBytesRemoved":                  totalSize(m.removedFiles),
		"numTargetChangeFilesAdded":              int64(len(m.actions.CDC)),
		"numTargetDeletionVectorsAdded":          m.vectorsAdded,
		"numTargetDeletionVectorsRemoved":        m.vectorsRemoved(),
		"numTargetDeletionVectorsUpdated":        m.vectorsUpdated,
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
