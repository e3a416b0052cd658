package delta

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func spelled(p Protocol) string {
	return fmt.Sprintf("{%d %d %v %v}", p.MinReaderVersion, p.MinWriterVersion, p.ReaderFeatures, p.WriterFeatures)
}

func TestNewTablesGetTheLowestProtocol(t *testing.T) {
	identity := Field{Name: "i", Type: Type{Name: Long}, Metadata: FieldMetadata{}.WithInt(KeyIdentityStart, 1)}
	for want, d := range map[string]Definition{
		"{1 2 [] []}": {},
		"{1 3 [] []}": {Properties: Properties{PropConstraintPrefix + "c": "id > 0"}},
		"{1 4 [] []}": {Properties: Properties{PropChangeDataFeed: "true"}},
		"{2 5 [] []}": {Properties: Properties{PropColumnMapping: "id"}},
		"{1 6 [] []}": {Schema: Schema{identity}},
		"{1 7 [] [appendOnly clustering domainMetadata invariants]}":                {ClusterBy: [][]string{{"ID"}}},
		"{1 7 [] [appendOnly inCommitTimestamp invariants]}":                        {Properties: Properties{"delta.feature.inCommitTimestamp": "supported"}},
		"{3 7 [timestampNtz] [appendOnly invariants timestampNtz]}":                 {Schema: Schema{column("t", TimestampNTZ)}},
		"{2 7 [] [appendOnly columnMapping domainMetadata invariants rowTracking]}": {Properties: Properties{PropColumnMapping: "name", PropRowTracking: "true"}},
		"{3 7 [columnMapping deletionVectors] [appendOnly columnMapping deletionVectors invariants]}": {
			Properties: Properties{PropColumnMapping: "name", PropDeletionVectors: "true"}},
	} {
		d.Schema = append(d.Schema, column("id", Long))
		expect(t, "protocol", spelled(defined(d).Protocol), want)
	}
}

func TestUpgradesListWhatLegacyVersionsImplied(t *testing.T) {
	table, _ := newTable(t, Properties{PropChangeDataFeed: "true"})
	s := alter(t, table, func(d *Definition) {
		d.Schema = append(d.Schema, column("t", TimestampNTZ))
		d.Properties = nil
	})
	expect(t, "protocol", spelled(s.Protocol),
		"{3 7 [timestampNtz] [appendOnly changeDataFeed checkConstraints generatedColumns invariants timestampNtz]}")
	if must(s.Alter(s.Definition())).Protocol != nil {
		t.Error("the protocol changed unasked")
	}
}

func TestColumnIDsAreNeverReused(t *testing.T) {
	table, _ := newTable(t, nil)
	s := alter(t, table, func(d *Definition) { d.Properties[PropColumnMapping] = "name" })
	expect(t, "existing column", s.Mapping.PhysicalName(s.Schema[0]), "id")
	points := Field{Name: "n", Type: Type{Name: Array, Fields: Schema{{Name: "element", Type: Type{Name: Struct, Fields: Schema{column("x", Long)}}}}}}
	alter(t, table, func(d *Definition) { d.Schema = append(d.Schema, points) })
	alter(t, table, func(d *Definition) { d.Schema = d.Schema[:2] })
	s = alter(t, table, func(d *Definition) { d.Schema = append(d.Schema, column("n", Long)) })
	expect(t, "ID", fmt.Sprint(s.Mapping.FieldID(s.Schema[2]), " ", s.Properties()[propMaxColumnID]), "5 5")
	expect(t, "physical name", s.Mapping.PhysicalName(s.Schema[2])[:4], "col-")

	d := s.Definition()
	delete(d.Properties, PropColumnMapping)
	_, err := s.Alter(d)
	expectError(t, err, sqlerr.FeatureNotSupported, "from name to none")
}

func TestInvalidDefinitionsAreRefused(t *testing.T) {
	two := Schema{column("a", Long), column("b", Binary)}
	for cause, d := range map[string]Definition{
		"at least one column":            {},
		`"A" specified more than once`:   {Schema: Schema{column("a", Long), column("A", Long)}},
		"named in PARTITIONED BY":        {Schema: two, PartitionColumns: []string{"c"}},
		"all columns":                    {Schema: two, PartitionColumns: []string{"a", "b"}},
		"both clustered and partitioned": {Schema: two, PartitionColumns: []string{"b"}, ClusterBy: [][]string{{"a"}}},
		"has no statistics":              {Schema: two, ClusterBy: [][]string{{"b"}}},
		"type variant":                   {Schema: Schema{column("v", Variant)}},
		"reserved":                       {Schema: Schema{column("_change_type", Long)}, Properties: Properties{PropChangeDataFeed: "true"}},
	} {
		table, _ := emptyTable()
		_, err := table.Empty().Create(d)
		if err == nil {
			t.Fatalf("accepted despite: %s", cause)
		}
		expectError(t, err, sqlerr.From(err).Code, cause)
	}
}

func TestPropertiesFromUsersAreChecked(t *testing.T) {
	p := Properties{}
	check(t, p.Set("DELTA.appendonly", "TRUE"))
	check(t, p.Set("delta.feature.DELETIONVECTORS", "supported"))
	check(t, p.Set("Owner", "Me"))
	check(t, p.Set(PropDeletedFileRetention, "interval 1 week 2 hours"))
	expect(t, "spelling", p.Bool(PropAppendOnly) && p["delta.feature.deletionVectors"] != "" && p["Owner"] == "Me", "true")
	expect(t, "retention", must(p.DeletedFileRetention()), "170h0m0s")
	expect(t, "size", Properties{PropTargetFileSize: "2MB"}.TargetFileSize(0), "2097152")
	for key, value := range map[string]string{
		PropAppendOnly: "yes", PropCheckpointInterval: "0", PropLogRetention: "1 month", PropTargetFileSize: "-1",
		"delta.enableDeletionVector": "true", "delta.feature.icebergCompatV2": "supported", propMaxColumnID: "1", PropConstraintPrefix + "c": "true",
	} {
		if p.Set(key, value) == nil {
			t.Errorf("%s = %s was accepted", key, value)
		}
	}
}

func TestSQLTypesSurviveTheSchema(t *testing.T) {
	for _, typ := range []*vector.Type{
		vector.UUIDType, vector.JSONBType, vector.TimeType, vector.VarcharOf(0), vector.VarcharOf(5), vector.CharOf(2),
		vector.DecimalOf(38, 18), vector.ListOf(vector.VarcharOf(3)), vector.MapOf(vector.UUIDType, vector.ListOf(vector.JSONType)),
		vector.ListOf(vector.StructOf(vector.Field{Name: `a"b`, Type: vector.TimeType})),
	} {
		stored := must(SchemaOf([]vector.Field{{Name: "c", Type: typ}}))
		expect(t, "type", must(ParseSchema(stored.JSON())).Columns()[0].Type, typ.String())
	}
	_, err := FieldOf(vector.Field{Name: "c", Type: vector.ListOf(vector.IntervalType)})
	expectError(t, err, sqlerr.FeatureNotSupported, "interval")
}

func TestWidening(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"byte", "long"}: true, {"long", "integer"}: false, {"integer", "double"}: true, {"long", "double"}: false,
		{"date", "timestamp_ntz"}: true, {"date", "timestamp"}: false, {"integer", "decimal(12,2)"}: true,
		{"long", "decimal(19,0)"}: false, {"decimal(5,2)", "decimal(7,4)"}: true, {"decimal(5,2)", "decimal(6,4)"}: false,
	} {
		expect(t, fmt.Sprint(pair), CanWiden(fieldOfType(pair[0]).Type, fieldOfType(pair[1]).Type), fmt.Sprint(want))
	}
	changes := FieldMetadata{}.WithTypeChange(Type{Name: Byte}, Type{Name: Short}, "").WithTypeChange(Type{Name: Short}, Type{Name: Long}, "element")
	expect(t, "changes", string(changes[KeyTypeChanges]),
		`[{"fromType":"byte","toType":"short"},{"fromType":"short","toType":"long","fieldPath":"element"}]`)
}
