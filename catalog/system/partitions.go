package system

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/keysql"
	"github.com/deltasql/deltasql/catalog/partitionsql"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// asTable shows a partition as PostgreSQL has it: as a table, with a part of each of its parent's indexes.
func (c *Catalog) asTable(r *catalog.Relation) *catalog.Relation {
	if r.Partition == nil {
		return r
	}
	table := *r
	table.View = nil
	table.Indexes = lists.Map(c.state().AllIndexes(r), func(index catalog.PartitionIndex) string { return index.Name })
	return &table
}

// state is for those who have listed the relations, for which it was loaded.
func (c *Catalog) state() *catalog.State {
	state, _ := c.connection.State(c.ctx)
	return state
}

// definePartition takes the columns and the checks of the table that has the rows.
func (c *Catalog) definePartition(r *relation) *definition {
	root := c.byName[c.state().RootOf(r.Relation).Name]
	if root == nil || c.definition(root).snapshot == nil {
		return &definition{}
	}
	whole := c.definition(root)
	d := &definition{snapshot: whole.snapshot, columns: slices.Clone(whole.columns)}
	for i, inherited := range d.columns {
		d.columns[i].comment = ""
		d.columns[i].identity = ""
		if own, overridden := r.Partition.Defaults[inherited.Name]; overridden {
			d.columns[i].expression = choose(own.Text == "NULL", "", c.spellDefault(own.Text, own.Needs))
			d.columns[i].needs = own.Needs
		}
	}
	logged, _ := whole.snapshot.Keys()
	d.keys.Indexes = c.state().IndexesOf(r.Relation, logged.Indexes)
	d.constraints = constraintsOf(r, d, c.connection.Translator(d.snapshot))
	return d
}

// addPartitioning completes a row of pg_class.
func addPartitioning(cells row, r *relation) {
	cells["relhassubclass"] = flag(r.PartitionKey != nil)
	cells["relispartition"] = flag(r.Partition != nil)
	cells["relpartbound"] = textOrNull("")
	if r.PartitionKey != nil {
		cells["relkind"] = text("p")
		cells["relam"] = number(0)
	}
	if r.Partition != nil {
		cells["relpartbound"] = text(partitionsql.Bound(r.Partition.Bound))
	}
}

// parentIndex returns the index of a partition's parent that one of its own is a part of, or nil.
func (c *Catalog) parentIndex(table *relation, index string) *relation {
	if table.Partition == nil || c.byName[table.Partition.Parent] == nil {
		return nil
	}
	parent := c.byName[table.Partition.Parent]
	for _, listed := range c.state().AllIndexes(table.Relation) {
		if at := slices.Index(parent.Indexes, listed.Parent); listed.Name == index && at >= 0 {
			return parent.indexes[at]
		}
	}
	return nil
}

// addInheritance completes a row of pg_constraint.
func (c *Catalog) addInheritance(cells row, k *constraint) {
	parent := c.parentIndex(k.table, k.name)
	if k.table.Partition == nil || k.key != nil && parent == nil {
		return
	}
	cells["conislocal"] = flag(false)
	cells["coninhcount"] = number(1)
	if k.key != nil {
		cells["conparentid"] = number(keyOID(parent.indexed, parent.Name.Name))
	}
}

func fillInherits(s *scan) error {
	relations, err := s.relations()
	inherits := func(child, parent int64) {
		s.add(row{"inhrelid": number(child), "inhparent": number(parent), "inhseqno": number(1)})
	}
	for _, r := range relations {
		if r.Partition == nil || s.byName[r.Partition.Parent] == nil {
			continue
		}
		inherits(r.oid, s.byName[r.Partition.Parent].oid)
		for _, index := range r.indexes {
			if parent := s.parentIndex(r, index.Name.Name); parent != nil {
				inherits(index.oid, parent.oid)
			}
		}
	}
	return err
}

func fillPartitionedTables(s *scan) error {
	relations, err := s.relations()
	if err != nil {
		return err
	}
	partitioned := slices.DeleteFunc(slices.Clone(relations), func(r *relation) bool { return r.PartitionKey == nil })
	return s.eachDefinitionOf(partitioned, keyedBy("partrelid"), func(r *relation, d *definition) []row {
		parts := r.PartitionKey.Parts
		var expressions []string
		for _, part := range parts {
			if part.Expression != "" {
				expressions = append(expressions, keysql.Part(part, true))
			}
		}
		zeros := vector.Value{Items: slices.Repeat([]vector.Value{number(0)}, len(parts))}
		cells := row{
			"partstrat": text(r.PartitionKey.Strategy[:1]), "partnatts": number(len(parts)), "partclass": zeros, "partcollation": zeros,
			"partattrs": d.numbersOf(lists.Map(parts, func(part tabledef.IndexPart) string { return part.Column })),
			"partexprs": textOrNull(strings.Join(expressions, ", ")),
		}
		for _, p := range s.state().PartitionsOf(r.Relation) {
			if p.Partition.Bound.IsDefault() {
				cells["partdefid"] = number(RelationOID(p.Name))
			}
		}
		return []row{cells}
	})
}

func partitionFunctions() []*expr.Function {
	tree := vector.StructOf(
		vector.Field{Name: "relid", Type: vector.RegclassType}, vector.Field{Name: "parentrelid", Type: vector.RegclassType},
		vector.Field{Name: "isleaf", Type: vector.BoolType}, vector.Field{Name: "level", Type: vector.Int32Type})
	regclass := []*vector.Type{vector.RegclassType}
	return slices.Concat(
		define("pg_get_partition_constraintdef(oid) text", "The condition that a partition's rows meet.",
			ofRelation(func(c *Catalog, r *relation, _ []vector.Value) vector.Value {
				slice := partitionsql.Slice(c.state(), r.Relation)
				return choose(slice == partitionsql.Always, null, text(slice))
			})),
		define("pg_partition_root(regclass) regclass", "The table that has a partition's rows.",
			ofRelation(func(c *Catalog, r *relation, _ []vector.Value) vector.Value {
				root := c.state().RootOf(r.Relation)
				return choose(root.PartitionKey == nil, null, number(RelationOID(root.Name)))
			})),
		[]*expr.Function{
			{Name: "pg_partition_ancestors", Doc: "A partition, its parent, and so on.", Params: regclass, Result: vector.RegclassType,
				Column: "relid", Volatility: expr.Stable, Rows: ofPartitions(ancestors)},
			{Name: "pg_partition_tree", Doc: "A partitioned table and its partitions at every depth.", Params: regclass, Result: tree,
				Record: true, Volatility: expr.Stable, Rows: ofPartitions(partitionTree)},
		})
}

// ofPartitions gives no rows for a relation that is neither partitioned nor a partition.
func ofPartitions(list func(*catalog.State, *catalog.Relation) []vector.Value) func(*expr.Env, *expr.Call) (expr.RowSource, error) {
	return func(env *expr.Env, _ *expr.Call) (expr.RowSource, error) {
		c, ok := env.Objects.(*Catalog)
		return &boxedSets{list: func(args []vector.Value) []vector.Value {
			if !ok || args[0].Null {
				return nil
			}
			r, _ := c.relation(args[0].Int) // A failure shows in pg_class.
			if r == nil || r.Partition == nil && r.PartitionKey == nil {
				return nil
			}
			return list(c.state(), r.Relation)
		}}, nil
	}
}

func ancestors(state *catalog.State, r *catalog.Relation) (oids []vector.Value) {
	for ; r != nil; r = state.ParentOf(r) {
		oids = append(oids, number(RelationOID(r.Name)))
	}
	return oids
}

func partitionTree(state *catalog.State, top *catalog.Relation) (rows []vector.Value) {
	depth := len(ancestors(state, top))
	for _, r := range append([]*catalog.Relation{top}, state.PartitionsUnder(top)...) {
		line := append(ancestors(state, r), null)
		rows = append(rows, record(line[0], line[1], flag(r.PartitionKey == nil), number(len(line)-1-depth)))
	}
	return rows
}
