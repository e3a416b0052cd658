package parquet

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const maxSchemaDepth = 200

var errBadSchema = errors.New("its schema is malformed")

// meaningOfType is what an annotation says that stored values are.
type meaningOfType int

const (
	meansItself meaningOfType = iota
	meansText
	meansJSON
	meansUUID
	meansInteger
	meansDecimal
	meansFloat16
	meansDate
	meansTime
	meansTimestamp
	meansInterval
	meansNull
	meansList
	meansMap
	meansVariant
)

// annotation unites converted and logical types.
type annotation struct {
	meaning          meaningOfType
	precision, scale int
	bits             int
	unsigned, utc    bool
	perSecond        int64
	// julian marks the dates and timestamps of a legacy Spark in writerZone.
	julian     bool
	writerZone string
}

// element is an entry of the schema as stored, with its legacy shapes.
type element struct {
	annotation
	name       string
	id         int32
	occurrence int
	isGroup    bool
	childCount int
	children   []*element
	stored     storedType
	size       int // of a fixed-length value
}

type shape int

const (
	leafShape shape = iota
	structShape
	listShape
	mapShape
)

// levels are a place in the schema, in Dremel's terms.
type levels struct{ definition, repetition int32 }

// node is a column or a part of one, freed of the wrappers that lists and maps are stored in.
type node struct {
	*element
	shape shape
	// The node is not NULL from its definition level up.
	levels
	// fields are a struct's; a list has its element, and a map the struct of its entries.
	fields []*node
	// column is a leaf's position in a row group.
	column int
	// finder is made when a field is first asked for.
	finder atomic.Pointer[fieldFinder]
}

// entries are the levels at which a list or map at l has an entry.
func (l levels) entries() levels { return levels{l.definition + 1, l.repetition + 1} }

type schemaBuilder struct{ leaves []*node }

func buildSchema(flat []element) (root *node, leaves []*node, err error) {
	if _, err := linkElements(flat, 0); err != nil {
		return nil, nil, err
	}
	var b schemaBuilder
	return b.structOf(&flat[0], levels{}), b.leaves, nil
}

// linkElements makes a tree of flat's first element, and returns what follows it.
func linkElements(flat []element, depth int) ([]element, error) {
	if len(flat) == 0 || depth > maxSchemaDepth {
		return nil, errBadSchema
	}
	e, rest := &flat[0], flat[1:]
	if !e.isGroup && (e.stored < storedBool || e.stored > storedFixed || e.stored == storedFixed && e.size <= 0) {
		return nil, errBadSchema
	}
	for range e.childCount {
		next, err := linkElements(rest, depth+1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, &rest[0])
		rest = next
	}
	return rest, nil
}

func (b *schemaBuilder) field(e *element, at levels) *node {
	switch e.occurrence {
	case optional:
		at.definition++
	case repeated: // Outside a LIST or MAP, this is a list of required elements.
		list := &node{element: e, shape: listShape, levels: at}
		list.fields = []*node{b.value(e, list.entries())}
		return list
	}
	return b.value(e, at)
}

// value builds an element whose repetition is already accounted for.
func (b *schemaBuilder) value(e *element, at levels) *node {
	if !e.isGroup {
		leaf := &node{element: e, levels: at, column: len(b.leaves)}
		b.leaves = append(b.leaves, leaf)
		return leaf
	}
	if e.meaning != meansList && e.meaning != meansMap || len(e.children) != 1 || e.children[0].occurrence != repeated {
		return b.structOf(e, at)
	}
	n := &node{element: e, shape: listShape, levels: at}
	inner := e.children[0]
	switch {
	case e.meaning == meansMap && len(inner.children) == 2:
		n.fields = []*node{b.structOf(inner, n.entries())}
		n.shape = mapShape
	case isListWrapper(e, inner):
		n.fields = []*node{b.field(inner.children[0], n.entries())}
	default:
		n.fields = []*node{b.value(inner, n.entries())}
	}
	return n
}

// isListWrapper applies the format's rules for telling three-level lists from older ones.
func isListWrapper(list, inner *element) bool {
	return len(inner.children) == 1 && inner.children[0].occurrence != repeated &&
		inner.name != "array" && inner.name != list.name+"_tuple"
}

func (b *schemaBuilder) structOf(e *element, at levels) *node {
	n := &node{element: e, shape: structShape, levels: at}
	for _, child := range e.children {
		n.fields = append(n.fields, b.field(child, at))
	}
	return n
}

// firstLeaf returns nil for a group without columns.
func (n *node) firstLeaf() *node {
	if n.shape == leafShape {
		return n
	}
	for _, field := range n.fields {
		if leaf := field.firstLeaf(); leaf != nil {
			return leaf
		}
	}
	return nil
}

func (n *node) sortsAsSigned() bool {
	return n.stored < storedBytes && n.stored != storedInt96 && !n.unsigned
}

// plainSize is the length of a PLAIN value, or 0 if each has its own. Booleans are expanded to bytes.
func (n *node) plainSize() int {
	return [...]int{storedBool: 1, storedInt32: 4, storedInt64: 8, storedInt96: 12, storedFloat: 4, storedDouble: 8, storedFixed: n.size}[n.stored]
}

// naturalFields are the types that a struct's fields have when nobody asks for others.
func (n *node) naturalFields(int96 *vector.Type) ([]vector.Field, error) {
	fields := make([]vector.Field, len(n.fields))
	seen := make(map[string]bool, len(n.fields))
	for i, field := range n.fields {
		if seen[field.name] {
			return nil, repeatedName(field.name)
		}
		seen[field.name] = true
		t, err := field.naturalType(int96)
		if err != nil {
			return nil, err
		}
		fields[i] = vector.Field{Name: field.name, Type: t}
	}
	return fields, nil
}

func repeatedName(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "it has more than one column named %q", name)
}

func (n *node) naturalType(int96 *vector.Type) (*vector.Type, error) {
	switch {
	case n.shape == leafShape && n.stored == storedInt96:
		return int96, nil
	case n.shape == leafShape:
		t, _, err := n.interpret()
		return t, err
	case n.shape == structShape && n.meaning == meansVariant:
		return vector.VariantType, nil
	}
	fields, err := n.naturalFields(int96)
	switch {
	case err != nil:
		return nil, err
	case n.shape == listShape:
		return vector.ListOf(fields[0].Type), nil
	case n.shape == mapShape:
		entry := fields[0].Type.Fields
		return vector.MapOf(entry[0].Type, entry[1].Type), nil
	}
	return vector.StructOf(fields...), nil
}

// interpret returns a leaf's natural type, and how raw values become that.
func (n *node) interpret() (*vector.Type, conversion, error) {
	isInteger := n.stored == storedInt32 || n.stored == storedInt64
	isBytes := n.stored >= storedBytes
	switch m := n.meaning; {
	case n.stored == storedInt96:
		return interpreted(vector.TimestampType, fromInt96)
	case m == meansDecimal && (isInteger || isBytes):
		return n.interpretDecimal()
	case isInteger:
		return n.interpretInteger()
	case m == meansText && isBytes:
		return interpreted(vector.StringType, nil)
	case m == meansJSON && isBytes:
		return interpreted(vector.JSONType, nil)
	case m == meansUUID && n.plainSize() == 16:
		return interpreted(vector.UUIDType, fromUUID)
	case m == meansFloat16 && n.plainSize() == 2:
		return interpreted(vector.Float32Type, fromFloat16)
	case m == meansInterval && n.plainSize() == 12:
		return interpreted(vector.IntervalType, fromInterval)
	}
	return interpreted(rawTypes[n.stored], nil)
}

func interpreted(t *vector.Type, convert kernel) (*vector.Type, conversion, error) {
	return t, conversion{}.then(t, convert), nil
}

func (n *node) interpretDecimal() (*vector.Type, conversion, error) {
	if n.precision < 1 || n.scale < 0 || n.scale > n.precision {
		return nil, nil, fmt.Errorf("column %q is a decimal(%d,%d)", n.name, n.precision, n.scale)
	}
	if n.precision > vector.MaxPrecision {
		return nil, nil, sqlerr.Unsupported("column %q, a decimal of more than %d digits,", n.name, vector.MaxPrecision)
	}
	t := vector.DecimalOf(n.precision, n.scale)
	if n.stored >= storedBytes {
		return interpreted(t, fromBigEndian)
	}
	return interpreted(t, resizing(rawTypes[n.stored], t))
}

func (n *node) interpretInteger() (*vector.Type, conversion, error) {
	raw := rawTypes[n.stored]
	t := raw
	switch {
	case n.meaning == meansNull:
		return interpreted(vector.NullType, func(_, _ *vector.Vector) error { return nil })
	case n.meaning == meansTime || n.meaning == meansTimestamp:
		widened := conversion{}.then(vector.Int64Type, resizing(raw, vector.Int64Type))
		if n.meaning == meansTime {
			return vector.TimeType, widened.then(vector.TimeType, toMicros(n.perSecond)).then(vector.TimeType, checkTimesOfDay), nil
		}
		t = map[bool]*vector.Type{true: vector.TimestampTZType, false: vector.TimestampType}[n.utc]
		return t, widened.then(t, toMicros(n.perSecond)), nil
	case n.meaning == meansDate:
		t = vector.DateType
	case n.unsigned && n.stored == storedInt64:
		return interpreted(vector.DecimalOf(20, 0), fromUint64)
	case n.unsigned && n.bits == 32:
		return interpreted(vector.Int64Type, fromUint32)
	case n.bits == 8 && !n.unsigned:
		t = vector.Int8Type
	case n.bits == 8 || n.bits == 16 && !n.unsigned:
		t = vector.Int16Type
	}
	return interpreted(t, resizing(raw, t))
}
