package delta

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	clusteringDomain     = "delta.clustering"
	maxClusteringColumns = 4
)

// ClusterBy returns the logical path of each clustering column.
func (s *Snapshot) ClusterBy() [][]string {
	var physical, logical [][]string
	if json.Unmarshal([]byte(jsonMember(s.domains[clusteringDomain], "clusteringColumns")), &physical) != nil {
		return nil
	}
	for _, path := range physical {
		if names := s.Mapping.logicalPath(s.Schema, path); len(names) > 0 {
			logical = append(logical, names)
		}
	}
	return logical
}

func (d Definition) checkClustering() error {
	if len(d.ClusterBy) > 0 && len(d.PartitionColumns) > 0 {
		return invalidDefinition("a table cannot be both clustered and partitioned")
	}
	if len(d.ClusterBy) > maxClusteringColumns {
		return invalidDefinition("a table can be clustered by at most %d columns", maxClusteringColumns)
	}
	var seen []string
	for _, path := range d.ClusterBy {
		name, steps := strings.Join(path, "."), d.Schema.Resolve(path...)
		switch {
		case len(steps) == 0:
			return missingColumn(name, "CLUSTER BY")
		case slices.Contains(seen, strings.ToLower(name)):
			return invalidDefinition("clustering column %q specified more than once", name)
		case !steps[len(steps)-1].Type.hasBounds():
			return invalidDefinition("cannot cluster by column %q: type %s has no statistics", name, steps[len(steps)-1].Type)
		}
		seen = append(seen, strings.ToLower(name))
	}
	return nil
}

// clusteringChange returns the action that records the definition's clustering, unless the table has it.
func (s *Snapshot) clusteringChange(d Definition) []DomainMetadata {
	current, clustered := s.domains[clusteringDomain]
	if !clustered && len(d.ClusterBy) == 0 {
		return nil
	}
	if len(d.PartitionColumns) > 0 {
		return []DomainMetadata{{Domain: clusteringDomain, Configuration: current, Removed: true}}
	}
	paths := make([]string, len(d.ClusterBy))
	for i, path := range d.ClusterBy {
		paths[i] = JSONList(d.Properties.columnMapping().PhysicalPath(d.Schema.Resolve(path...)))
	}
	configuration := `{"clusteringColumns":[` + strings.Join(paths, ",") + `],"domainName":"` + clusteringDomain + `"}`
	if configuration == current {
		return nil
	}
	return []DomainMetadata{{Domain: clusteringDomain, Configuration: configuration}}
}
