package engine

import (
	"context"
	"fmt"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/partitionsql"
	"github.com/deltasql/deltasql/catalog/system"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
)

// asSlice returns a partition as the view of its rows, and any other relation as it is. It completes the table of one that is partitioned.
func (r *resolver) asSlice(ctx context.Context, relation *catalog.Relation, only bool, table *planner.Table) (*catalog.Relation, error) {
	if relation.Partition == nil && relation.PartitionKey == nil {
		return relation, nil
	}
	state, err := r.session.txn.State(ctx)
	if err != nil {
		return nil, err
	}
	table.HasTableOID = true
	table.RowOID = func() string {
		return partitionsql.Leaf(state, relation, func(leaf *catalog.Relation) string { return fmt.Sprintf("%d::oid", system.RelationOID(leaf.Name)) })
	}
	table.IsEmpty = only && relation.PartitionKey != nil
	if relation.Partition == nil {
		return relation, nil
	}
	root := state.RootOf(relation)
	slice := *relation
	slice.View = &catalog.View{Query: "SELECT * FROM " + sql.QuoteIdent(root.Schema) + "." + sql.QuoteIdent(root.Name.Name) + " WHERE " + partitionsql.Slice(state, relation)}
	slice.Owner = root.Owner
	return &slice, nil
}
