package txn

import (
	"maps"
	"strings"
	"time"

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
	if maps.Equal(first.Parameters, second.Parameters) {
		return first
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

// Stored counts the files that are not drafts, and their bytes.
func Stored(files []*action.Add) (count, bytes int64) {
	for _, file := range files {
		if file.Draft == nil {
			count++
			bytes += file.Size
		}
	}
	return count, bytes
}

// FileMetrics are the metrics of a WRITE that count its files.
func FileMetrics(adds []*action.Add) map[string]int64 {
	count, bytes := Stored(adds)
	return map[string]int64{"numFiles": count, "numOutputBytes": bytes}
}

// metrics count the work that statements left for later, in the terms of the metrics that those have.
func (f Finished) metrics(statements map[string]int64, took time.Duration) map[string]int64 {
	added, addedBytes := Stored(f.Added)
	removed, removedBytes := Stored(f.Rewritten)
	changeFiles := int64(len(f.Actions.CDC))
	if _, merges := statements["numTargetFilesAdded"]; merges {
		return map[string]int64{
			"numTargetFilesAdded": added, "numTargetBytesAdded": addedBytes, "numTargetFilesRemoved": removed, "numTargetBytesRemoved": removedBytes,
			"numTargetRowsCopied": f.CopiedRows, "numOutputRows": f.CopiedRows, "numTargetChangeFilesAdded": changeFiles,
			"rewriteTimeMs": took.Milliseconds(), "executionTimeMs": took.Milliseconds(),
		}
	}
	if _, rewrites := statements["numCopiedRows"]; rewrites {
		return map[string]int64{
			"numAddedFiles": added, "numAddedBytes": addedBytes, "numRemovedFiles": removed, "numRemovedBytes": removedBytes,
			"numCopiedRows": f.CopiedRows, "numAddedChangeFiles": changeFiles,
			"rewriteTimeMs": took.Milliseconds(), "executionTimeMs": took.Milliseconds(),
		}
	}
	if added == 0 {
		return nil
	}
	return FileMetrics(f.Added)
}
