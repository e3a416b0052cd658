package txn

import (
	"maps"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
)

// mixedOperation names a commit whose statements are of several kinds.
const mixedOperation = "TRANSACTION"

// combine describes two statements as one commit: the metrics add up, and the parameters that they agree on remain.
func combine(first, second delta.Operation) delta.Operation {
	if first.Name == "" {
		return second
	}
	first.Metrics = addMetrics(first.Metrics, second.Metrics)
	if strings.HasPrefix(first.Name, "CREATE") {
		return first
	}
	if first.Name != second.Name {
		first.Name = mixedOperation
	}
	first.Parameters = maps.Clone(first.Parameters)
	maps.DeleteFunc(first.Parameters, func(key, value string) bool { return second.Parameters[key] != value })
	return first
}

func addMetrics(a, b map[string]int64) map[string]int64 {
	sum := make(map[string]int64, len(a))
	maps.Copy(sum, a)
	for key, n := range b {
		sum[key] += n
	}
	return sum
}

// FileMetrics are the metrics of a WRITE that count its files.
func FileMetrics(adds []*action.Add) map[string]int64 {
	var bytes int64
	for _, add := range adds {
		bytes += add.Size
	}
	return map[string]int64{"numFiles": int64(len(adds)), "numOutputBytes": bytes}
}
