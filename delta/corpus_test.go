package delta

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit"
)

type corpusTable struct {
	Error    string `json:"error"`
	Versions []struct {
		Version  int64    `json:"version"`
		Columns  []string `json:"columns"`
		RowCount int64    `json:"row_count"`
	} `json:"versions"`
}

var refusalCauses = map[string]string{
	"deltalog-invalid-protocol-version":                              "reader version 99",
	"deltalog-state-reconstruction-from-checkpoint-missing-metadata": "no metaData action",
	"deltalog-state-reconstruction-from-checkpoint-missing-protocol": "no protocol action",
	"deltalog-state-reconstruction-without-metadata":                 "no metaData action",
	"deltalog-state-reconstruction-without-protocol":                 "no protocol action",
	"simple-table-features":                                          "reader version 5 with features",
	"versions-not-contiguous":                                        "commit 1 is missing",
}

func TestCorpusTablesLoad(t *testing.T) {
	root := testkit.Corpus(t, "delta")
	for _, entry := range must(os.ReadDir(root)) {
		t.Run(entry.Name(), func(t *testing.T) {
			var want corpusTable
			check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(root, entry.Name(), "expected.json"))), &want))
			table := NewTable(objectstore.Local{}, must(objectstore.Parse(root)).Join(entry.Name(), "table"), nil)
			last, err := table.Latest(t.Context())
			if want.Error != "" {
				if cause := refusalCauses[entry.Name()]; err == nil || cause == "" || !strings.Contains(err.Error(), cause) {
					t.Fatalf("got %v, want: %s", err, want.Error)
				}
				return
			}
			check(t, err)
			if version := want.Versions[len(want.Versions)-1].Version; last.Version != version {
				t.Errorf("latest version is %d, want %d", last.Version, version)
			}
			for _, version := range want.Versions {
				s, err := table.AtVersion(t.Context(), version.Version)
				check(t, err)
				if !slices.EqualFunc(s.Schema, version.Columns, func(f schema.Field, name string) bool { return f.Name == name }) {
					t.Errorf("version %d has schema %s", s.Version, s.Schema.JSON())
				}
				if rows := countRows(t, s); rows != version.RowCount {
					t.Errorf("version %d has %d rows, want %d", s.Version, rows, version.RowCount)
				}
			}
			_, err = last.History(t.Context(), -1)
			check(t, err)
			expectSurvivesCheckpoint(t, last)
		})
	}
}

// countRows also checks the log's row counts, partition values and deletion vectors.
func countRows(t *testing.T, s *Snapshot) (total int64) {
	for _, column := range s.PartitionColumns {
		_, err := s.Files.Partition(column.Name, s.Zone())
		check(t, err)
	}
	for i, add := range s.Files.Adds {
		deleted, err := s.Table.ReadDeletionVector(t.Context(), add.DeletionVector)
		check(t, err)
		object := must(s.Table.Store.Stat(t.Context(), must(s.Table.Root.Resolve(add.Path))))
		rows := must(parquet.Open(t.Context(), s.Table.Store, object.Location, object.Size)).Rows() - int64(deleted.GetCardinality())
		if logged := s.Files.Rows()[i]; logged >= 0 && logged != rows {
			t.Errorf("the log gives %s %d rows, and it has %d", add.Path, logged, rows)
		}
		total += rows
	}
	return total
}

func expectSurvivesCheckpoint(t *testing.T, s *Snapshot) {
	if s.CheckWritable() != nil {
		return
	}
	table, _ := emptyTable()
	check(t, s.HeldBy(table).Checkpoint(t.Context()))
	if before, after := describeState(s), describeState(latest(t, table)); before != after {
		t.Errorf("a checkpoint turned\n%s\ninto\n%s", before, after)
	}
	if again := must(schema.Parse(s.Schema.JSON())); !reflect.DeepEqual(again.Columns(), s.Schema.Columns()) {
		t.Errorf("the schema does not survive JSON: %s", again.JSON())
	}
}

func describeState(s *Snapshot) string {
	adds := make([]action.Add, s.Files.Len())
	for i, add := range s.Files.Adds {
		adds[i] = *add
		adds[i].DataChange = false
	}
	return string(must(json.Marshal([]any{s.Version, s.Protocol.Normalized(), s.Metadata.Clone(), adds, s.appTransactions, s.domains})))
}
