package delta

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

const clusteringDomain = "delta.clustering"

// clusteringPaths returns the physical path of each clustering column.
func (s *Snapshot) clusteringPaths() [][]string {
	var paths [][]string
	if json.Unmarshal([]byte(jsontext.Find(s.domains[clusteringDomain], "clusteringColumns")), &paths) != nil {
		return nil
	}
	return paths
}

// ClusterBy returns the logical path of each clustering column.
func (s *Snapshot) ClusterBy() [][]string {
	var logical [][]string
	for _, path := range s.clusteringPaths() {
		if names := s.Mapping.LogicalPath(s.Schema, path); len(names) > 0 {
			logical = append(logical, names)
		}
	}
	return logical
}

// checkLayoutChange refuses to make a table both partitioned and clustered, which
// for Spark it is as long as its protocol has the feature, whatever its columns.
func (s *Snapshot) checkLayoutChange(protocol tabledef.Protocol, partitionColumns []string) error {
	wasBoth := s.Protocol.Has(tabledef.FeatureClustering) && len(s.PartitionColumns) > 0
	if wasBoth || !protocol.Has(tabledef.FeatureClustering) || len(partitionColumns) == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidTableDefinition, "a table that is or was clustered cannot be partitioned").
		WithHint("Use CLUSTER BY, or create another table.")
}

// clusteringChange returns the action that records the definition's clustering, unless the table has it.
func (s *Snapshot) clusteringChange(d tabledef.Definition) []action.DomainMetadata {
	current, clustered := s.domains[clusteringDomain]
	if !clustered && len(d.ClusterBy) == 0 {
		return nil
	}
	if len(d.PartitionColumns) > 0 {
		return []action.DomainMetadata{{Domain: clusteringDomain, Configuration: current, Removed: true}}
	}
	var physical [][]string
	var spelled []string
	for _, path := range d.ClusterBy {
		stored := d.Properties.ColumnMapping().PhysicalPath(d.Schema.Resolve(path...))
		physical = append(physical, stored)
		spelled = append(spelled, JSONList(stored))
	}
	if clustered && slices.EqualFunc(physical, s.clusteringPaths(), slices.Equal) {
		return nil
	}
	known := `{"clusteringColumns":[` + strings.Join(spelled, ",") + `],"domainName":"` + clusteringDomain + `"`
	configuration := logjson.Besides(current, "clusteringColumns", "domainName").CloseObject([]byte(known))
	return []action.DomainMetadata{{Domain: clusteringDomain, Configuration: string(configuration)}}
}
