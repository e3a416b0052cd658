package inspect

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

func history(t table, limit int64) plan.BatchSource {
	return &report[delta.Commit]{
		estimate: int(t.Version + 1),
		items: func(ctx context.Context) ([]delta.Commit, error) {
			return t.History(ctx, int(min(limit, math.MaxInt32)))
		},
		columns: []column[delta.Commit]{
			count("version", vector.Int64Type, func(c delta.Commit) int64 { return c.Version }),
			instant("timestamp", func(c delta.Commit) time.Time { return c.Timestamp }),
			infoText("userId"), infoText("userName"), infoText("operation"), infoMap("operationParameters"),
			infoMap("job"), infoMap("notebook"), infoText("clusterId"),
			{"readVersion", vector.Int64Type, func(c delta.Commit) vector.Value {
				spelled, _ := c.Info.Text("readVersion")
				version, err := strconv.ParseInt(spelled, 10, 64)
				return vector.Value{Type: vector.Int64Type, Int: version, Null: err != nil}
			}},
			infoText("isolationLevel"),
			{"isBlindAppend", vector.BoolType, func(c delta.Commit) vector.Value {
				spelled, known := c.Info.Text("isBlindAppend")
				return vector.Value{Type: vector.BoolType, Bool: spelled == "true", Null: !known}
			}},
			infoMap("operationMetrics"), infoText("userMetadata"),
			optionalText("engineInfo", func(c delta.Commit) string {
				engine, _ := c.Info.Text("engineInfo")
				client, _ := c.Info.Text("clientVersion")
				return cmp.Or(engine, client)
			}),
		},
	}
}

func infoText(name string) column[delta.Commit] {
	return optionalText(name, func(c delta.Commit) string {
		value, known := c.Info.Text(name)
		if !known {
			return ""
		}
		return value
	})
}

func infoMap(name string) column[delta.Commit] {
	return column[delta.Commit]{name, textMapType, func(c delta.Commit) vector.Value {
		members, present := c.Info.Members(name)
		if !present {
			return vector.NullValue(textMapType)
		}
		return mapValue(members, vector.StringValue)
	}}
}

// detailed is a table with the time of its last commit.
type detailed struct {
	table
	lastModified time.Time
}

func detail(t table) (plan.BatchSource, error) {
	items := func(ctx context.Context) ([]detailed, error) {
		d := detailed{table: t}
		last, err := t.History(ctx, 1)
		if len(last) > 0 {
			d.lastModified = last[0].Timestamp
		}
		return []detailed{d}, err
	}
	return &report[detailed]{estimate: 1, items: items, columns: []column[detailed]{
		text("format", func(detailed) string { return "delta" }),
		text("id", func(d detailed) string { return d.Metadata.ID }),
		optionalText("name", func(d detailed) string { return cmp.Or(d.qualifiedName(), d.Metadata.Name) }),
		optionalText("description", func(d detailed) string { return d.Metadata.Description }),
		text("location", func(d detailed) string { return d.Location.String() }),
		instant("createdAt", func(d detailed) time.Time { return time.UnixMilli(d.Metadata.CreatedTime) }),
		instant("lastModified", func(d detailed) time.Time { return d.lastModified }),
		textList("partitionColumns", func(d detailed) []string { return d.Metadata.PartitionColumns }),
		textList("clusteringColumns", func(d detailed) []string { return d.clusteringColumns(itself) }),
		count("numFiles", vector.Int64Type, func(d detailed) int64 { return int64(d.Files.Len()) }),
		count("sizeInBytes", vector.Int64Type, func(d detailed) int64 { return d.Files.Bytes() }),
		{"properties", textMapType, func(d detailed) vector.Value { return mapValue(sortedPairs(d.Properties()), vector.StringValue) }},
		count("minReaderVersion", vector.Int32Type, func(d detailed) int64 { return int64(d.Protocol.MinReaderVersion) }),
		count("minWriterVersion", vector.Int32Type, func(d detailed) int64 { return int64(d.Protocol.MinWriterVersion) }),
		textList("tableFeatures", func(d detailed) []tabledef.Feature { return d.Protocol.Features() }),
	}}, nil
}

// qualifiedName is empty for a table that is named by its path.
func (t table) qualifiedName() string {
	if t.Name.Schema == "" {
		return ""
	}
	return t.Name.Schema + "." + t.Name.Name
}

func (t table) clusteringColumns(quote func(string) string) []string {
	var names []string
	for _, path := range t.ClusterBy() {
		names = append(names, strings.Join(lists.Map(path, quote), "."))
	}
	return names
}
