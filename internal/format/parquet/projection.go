package parquet

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Projection is a file seen as the columns that a caller asked for. It is immutable.
type Projection struct {
	file    *File
	columns []*binding
	// leaves are those to decode, in depth-first order of the columns.
	leaves   []*binding
	bindings int
}

// binding says how a requested column, or a part of one, is read.
type binding struct {
	t *vector.Type
	// node is nil if the file lacks the column, which is then NULL.
	node *node
	// slots are the levels at which the innermost list around the node has an
	// entry; each such entry is a row of the node's vector.
	slots    levels
	children []*binding
	// firstLeaf and endLeaf bound the node's part of the projection's leaves.
	firstLeaf, endLeaf int
	// index numbers the bindings of a projection.
	index int
	steps conversion
	// isVariant marks a struct of a variant's parts, which children[0] reads.
	isVariant bool
	// isOptionalColumn marks a leaf that is a column of its own, and whose levels are a bit each.
	isOptionalColumn bool
}

// Project matches columns with the file's, by field ID or else by name. Struct
// fields are matched in the same way. What the file lacks is NULL.
func (f *File) Project(columns []Column) (*Projection, error) {
	p := &Projection{file: f}
	var err error
	p.columns, err = p.bindFields(columns, f.root, levels{})
	for _, b := range p.columns {
		b.isOptionalColumn = b.node != nil && b.node.shape == leafShape && b.node.definition == 1
	}
	return p, f.object.blame(err)
}

func (p *Projection) bindFields(columns []Column, parent *node, slots levels) ([]*binding, error) {
	bindings := make([]*binding, len(columns))
	for i, column := range columns {
		var err error
		if bindings[i], err = p.bindField(column, parent, slots); err != nil {
			return nil, err
		}
	}
	return bindings, nil
}

func (p *Projection) bindField(column Column, parent *node, slots levels) (*binding, error) {
	finder := parent.finder.Load()
	if finder == nil {
		finder = new(newFieldFinder(parent.fields))
		parent.finder.Store(finder)
	}
	if column.ID != 0 && len(finder.byID) == 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "it has no field IDs, by which the table's columns are mapped")
	}
	n, err := finder.find(column)
	if err != nil {
		return nil, err
	}
	return p.bind(column, n, slots)
}

// holdsValues is false of what a file lacks, or has only as NULLs.
func (n *node) holdsValues() bool { return n != nil && n.firstLeaf() != nil && n.meaning != meansNull }

func (n *node) otherShape(wanted *vector.Type) error {
	if n.shape == leafShape {
		if _, err := n.conversionTo(wanted); err != nil {
			return err
		}
	}
	return n.mismatch([...]string{leafShape: "a plain value", structShape: "a struct", listShape: "a list", mapShape: "a map"}[n.shape], wanted)
}

func (p *Projection) bind(column Column, n *node, slots levels) (*binding, error) {
	if column.member != nil {
		return p.bindMember(column, n, slots)
	}
	b := &binding{t: column.Type, slots: slots, firstLeaf: len(p.leaves), index: p.bindings}
	p.bindings++
	if column.isShell {
		b.t = vector.BoolType
	}
	var err error
	if n.holdsValues() && column.Type.Kind != vector.Null {
		b.node = n
		err = p.bindStored(b, column)
		if len(p.leaves) == b.firstLeaf {
			p.addWitness(b)
		}
	}
	b.endLeaf = len(p.leaves)
	return b, err
}

func (p *Projection) bindStored(b *binding, column Column) (err error) {
	n, kind := b.node, column.Type.Kind
	b.children = make([]*binding, 1)
	switch {
	case n.shape == structShape && column.isShell:
		b.children = nil
	case n.shape == leafShape && !column.isShell:
		p.leaves = append(p.leaves, b)
		b.steps, err = n.conversionTo(b.t)
		if column.RefuseNanoseconds {
			b.steps = append(n.nanosecondCheck(), b.steps...)
		}
	case n.shape == structShape && kind == vector.Struct:
		b.children, err = p.bindFields(column.children(), n, b.slots)
	case n.shape == structShape && kind == vector.Variant:
		var parts []vector.Field
		if parts, err = n.naturalFields(vector.TimestampTZType); err == nil {
			b.isVariant = true
			b.children[0], err = p.bind(Column{Type: vector.StructOf(parts...)}, n, b.slots)
		}
	case n.shape == listShape && kind == vector.List:
		b.children[0], err = p.bind(column.children()[0], n.fields[0], n.entries())
	case n.shape == mapShape && kind == vector.Map:
		b.children[0], err = p.bindEntries(column, n)
	default:
		err = n.otherShape(column.Type)
	}
	return err
}

// bindEntries matches a map's key and value by position, since their names vary.
func (p *Projection) bindEntries(column Column, n *node) (*binding, error) {
	entry := n.fields[0]
	parts := append([]Column(nil), column.children()...)
	for i := range parts {
		parts[i].Name, parts[i].ID = entry.fields[i].name, 0
	}
	return p.bind(Column{Type: column.Type.Element(), Children: parts}, entry, n.entries())
}

// addWitness reads some leaf for its levels alone, when none below a node was asked for.
func (p *Projection) addWitness(b *binding) {
	leaf := b.node.firstLeaf()
	p.leaves = append(p.leaves, &binding{t: rawTypes[leaf.stored], node: leaf, slots: leaf.levels})
}

// fieldFinder looks up a group's fields in constant time, for wide schemas.
type fieldFinder struct {
	byID map[int32]*node
	// These hold nil for a name that several fields have.
	byName, folded map[string]*node
}

func newFieldFinder(fields []*node) fieldFinder {
	f := fieldFinder{map[int32]*node{}, make(map[string]*node, len(fields)), make(map[string]*node, len(fields))}
	for _, field := range fields {
		if field.id > 0 {
			f.byID[field.id] = field
		}
		addOnce(f.byName, field.name, field)
		addOnce(f.folded, strings.ToLower(field.name), field)
	}
	return f
}

func addOnce(fields map[string]*node, name string, field *node) {
	if _, taken := fields[name]; taken {
		field = nil
	}
	fields[name] = field
}

func (f fieldFinder) find(column Column) (*node, error) {
	if column.ID != 0 {
		return f.byID[column.ID], nil
	}
	n, found := f.byName[column.Name]
	if !found && !column.ExactName {
		n, found = f.folded[strings.ToLower(column.Name)]
	}
	if found && n == nil {
		return nil, repeatedName(column.Name)
	}
	return n, nil
}

// resolve follows a column's position, then those of struct fields. It stops
// early at what the file lacks.
func (p *Projection) resolve(path []int) *binding {
	b := p.columns[path[0]]
	for _, field := range path[1:] {
		if b.node == nil {
			break
		}
		b = b.children[field]
	}
	return b
}
