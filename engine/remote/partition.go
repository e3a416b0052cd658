package remote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
)

// losesEmpty reports whether Spark would store an empty value of a column as NULL.
func losesEmpty(table *delta.Snapshot, column planner.Target) bool {
	return table.IsPartitionColumn(column.Name) && (column.Type.Kind == vector.String || column.Type.Kind == vector.Binary)
}

// guardedValue makes Spark refuse a value that it would not store as it is given.
func guardedValue(table *delta.Snapshot, column planner.Target, value string) string {
	if !losesEmpty(table, column) {
		return value
	}
	return fmt.Sprintf("CASE WHEN length(%s) = 0 THEN raise_error('a partition column cannot hold an empty string') ELSE %[1]s END", value)
}

// guardedRows is guardedValue for each column of a query.
func guardedRows(table *delta.Snapshot, columns []planner.Target, query string) string {
	if !slices.ContainsFunc(columns, func(column planner.Target) bool { return losesEmpty(table, column) }) {
		return query
	}
	names, values := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i] = fmt.Sprint("c", i)
		values[i] = guardedValue(table, column, names[i])
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM (" + query + ") AS v(" + strings.Join(names, ", ") + ")"
}
