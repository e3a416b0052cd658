package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const userDefinedType = `{"type":"udt","class":"a.Point","pyClass":null,"sqlType":{"type":"struct","fields":[` +
	`{"name":"x","type":"double","nullable":false,"metadata":{}}]}}`

// foreignTable starts with a log that another engine wrote.
func foreignTable(t *testing.T, fields, metadataMembers string) *Table {
	table, _ := emptyTable()
	schema := must(json.Marshal(`{"type":"struct","fields":[` + fields + `]}`))
	putLog(t, table, commitName(0), `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`,
		fmt.Sprintf(`{"metaData":{"id":"1","format":{"provider":"parquet"},"schemaString":%s%s}}`, schema, metadataMembers))
	return table
}

func TestUnknownPartsOfASchemaAreWrittenBack(t *testing.T) {
	fields := `{"name":"v","type":` + userDefinedType + `,"nullable":true,"metadata":{"big":12345678901234567890.10,"deep":{"a":[1e400,null]}},"new":1},` +
		`{"name":"n","type":"null","nullable":true,"metadata":{}},` +
		`{"name":"m","type":{"type":"map","keyType":"string","valueType":{"type":"array","elementType":` + userDefinedType +
		`,"containsNull":true,"hint":[]},"valueContainsNull":true,"sorted":true},"nullable":true,"metadata":{}}`
	table := foreignTable(t, fields, "")
	before := latest(t, table).Metadata.SchemaString
	expect(t, "schema", alter(t, table, func(d *tabledef.Definition) { d.Description = "points" }).Metadata.SchemaString, before)

	s := alter(t, table, func(d *tabledef.Definition) { d.Properties[tabledef.PropColumnMapping] = "name" })
	expect(t, "user-defined types under column mapping", strings.Count(s.Metadata.SchemaString, userDefinedType), "2")
	d := s.Definition()
	d.Schema[0].Type.Fields[0].Name = "y"
	_, err := s.Alter(d)
	expectError(t, err, sqlerr.FeatureNotSupported, "user-defined type")
}

func TestUnknownAndEmptyMetadataIsWrittenBack(t *testing.T) {
	table := foreignTable(t, `{"name":"a","type":"long"}`, `,"description":"","configuration":{"gone":null,"blank":""},"later":{"x":1}`)
	s := alter(t, table, func(d *tabledef.Definition) { d.Properties["k"] = "<v>" })
	const rest = `"partitionColumns":[],"configuration":{"blank":"","gone":null,"k":"<v>"},"description":""`
	for _, name := range []string{commitName(1), digits(1) + ".crc"} {
		if text := logText(t, table, name); !strings.Contains(text, rest+`,"later":{"x":1}}`) {
			t.Errorf("%s holds %s", name, text)
		}
	}
	check(t, s.Checkpoint(t.Context()))
	if text := string(must(logjson.MarshalLine(latest(t, cold(table)).Metadata))); !strings.Contains(text, rest+"}") {
		t.Errorf("the checkpoint holds %s", text)
	}
}

func TestUnknownStatisticsAndDomainMembersAreWrittenBack(t *testing.T) {
	add := &action.Add{Stats: `{"numRecords":3,"distinct":{"a":2}}`}
	expect(t, "statistics", add.WithDeletionVector(&action.DeletionVector{}, 3).Stats, `{"numRecords":3,"tightBounds":false,"distinct":{"a":2}}`)

	table, _ := emptyTable()
	create(t, table, tabledef.Definition{Schema: schema.Schema{column("a", schema.Long), column("b", schema.Long)}, ClusterBy: [][]string{{"a"}}})
	mustCommit(t, table, action.Actions{Domains: []action.DomainMetadata{{Domain: clusteringDomain, Configuration: `{"clusteringColumns":[["a"]],"curve":"z"}`}}})
	s := alter(t, table, func(d *tabledef.Definition) { d.ClusterBy = [][]string{{"b"}} })
	expect(t, "domain", s.Domains()[clusteringDomain], `{"clusteringColumns":[["b"]],"domainName":"delta.clustering","curve":"z"}`)
}

func TestTypeChangesAreValidated(t *testing.T) {
	for change, readable := range map[string]bool{
		`"fromType":"integer","toType":"long"`: true, `"fromType":"char(3)","toType":"string"`: true,
		`"fromType":"long","toType":"double"`: false, `"fromType":"string","toType":"long"`: false, `"fromType":{},"toType":"long"`: false,
	} {
		_, err := foreignTable(t, `{"name":"a","type":"long","metadata":{"delta.typeChanges":[{`+change+`}]}}`, "").Latest(t.Context())
		if readable {
			check(t, err)
		} else {
			expectError(t, err, sqlerr.FeatureNotSupported, "type change")
		}
	}
}

func TestMaterializingPartitionColumnsFailsARacingWriter(t *testing.T) {
	table, _ := newTable(t, nil)
	read := latest(t, table)
	mustCommit(t, table, action.Actions{Protocol: new(read.Protocol.With(tabledef.FeatureMaterializePartitionColumns))})
	if _, err := read.Commit(t.Context(), Transaction{Actions: adding("a")}); !errors.Is(err, ProtocolChanged) {
		t.Errorf("a file without its partition columns gave %v", err)
	}
}

func TestExactSpellingWinsInASchema(t *testing.T) {
	s := latest(t, foreignTable(t, `{"name":"a","type":"long"},{"name":"A","type":"long"}`, `,"partitionColumns":["A"]`))
	expect(t, "partitioned by a, and by A", fmt.Sprint(s.IsPartitionColumn("a"), s.IsPartitionColumn("A")), "false true")
}

func TestCheckpointHoldsStatisticsAsAsked(t *testing.T) {
	const stats = `{"numRecords":10,"minValues":{"id":-4},"maxValues":{"id":9},"nullCount":{"id":0}}`
	for settings, want := range map[[2]string]string{
		{"true", "false"}: "[stats]", {"true", "true"}: "[stats stats_parsed partitionValues_parsed]",
		{"false", ""}: "[stats_parsed partitionValues_parsed]", {"false", "false"}: "[]",
	} {
		table, store := newTable(t, tabledef.Properties{tabledef.PropStatsAsJSON: settings[0], tabledef.PropStatsAsStruct: settings[1], tabledef.PropCheckpointInterval: "1"})
		actions := adding("a", "b")
		actions.Adds[0].Stats, actions.Adds[1].Stats = stats, ""
		mustCommit(t, table, actions)
		object := must(store.Stat(t.Context(), table.logFolder.Join(digits(1)+".checkpoint.parquet")))
		fields := must(must(parquet.Open(t.Context(), store, object.Location, object.Size)).SparkFields())
		var found []string
		for _, field := range fields[vector.FieldIndex(fields, "add")].Type.Fields {
			if strings.HasPrefix(field.Name, "stats") || strings.HasSuffix(field.Name, "_parsed") {
				found = append(found, field.Name)
			}
		}
		expect(t, fmt.Sprint(settings), found, want)
		if adds := latest(t, cold(table)).Files.Adds; len(found) > 0 {
			expect(t, "statistics", adds[0].Stats+adds[1].Stats, stats)
		}
	}
}

func TestApplicationVersionLastsForItsRetention(t *testing.T) {
	table, _ := newTable(t, tabledef.Properties{tabledef.PropTransactionRetention: "1 day", tabledef.PropCheckpointInterval: "2"})
	putLog(t, table, commitName(1), `{"txn":{"appId":"old","version":1,"lastUpdated":1}}`)
	_, old := latest(t, table).AppVersion("old")
	mustCommit(t, table, action.Actions{AppTransactions: []action.AppTransaction{{AppID: "new", Version: 1}}})
	_, recent := latest(t, cold(table)).AppVersion("new")
	expect(t, "old and recent", fmt.Sprint(old, recent), "false true")
}

func TestZonelessPartitionValuesAreReadAsJavaDoes(t *testing.T) {
	for _, c := range [][3]string{
		{"America/Los_Angeles", "2024-03-10 02:30:00", "2024-03-10T10:30:00.000000Z"},
		{"America/Los_Angeles", "2024-03-10 03:30:00", "2024-03-10T10:30:00.000000Z"},
		{"Europe/Berlin", "2024-10-27 02:30:00.5", "2024-10-27T00:30:00.500000Z"},
		{"Europe/Berlin", "2024-10-27T02:30:00-01:00", "2024-10-27T03:30:00.000000Z"},
	} {
		value := must(action.ParsePartitionValue(column("p", schema.Timestamp).Column(), c[1], must(time.LoadLocation(c[0]))))
		expect(t, c[1], must(action.FormatPartitionValue("p", value)), c[2])
	}
}
