package schema

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// TypeName is a type's name in the protocol, without parameters.
type TypeName string

// The types of the protocol.
const (
	Boolean      TypeName = "boolean"
	Byte         TypeName = "byte"
	Short        TypeName = "short"
	Integer      TypeName = "integer"
	Long         TypeName = "long"
	Float        TypeName = "float"
	Double       TypeName = "double"
	Decimal      TypeName = "decimal"
	String       TypeName = "string"
	Binary       TypeName = "binary"
	Date         TypeName = "date"
	Timestamp    TypeName = "timestamp"
	TimestampNTZ TypeName = "timestamp_ntz"
	Variant      TypeName = "variant"
	Void         TypeName = "void"
	Struct       TypeName = "struct"
	Array        TypeName = "array"
	Map          TypeName = "map"
)

// Type is the type of a column or of a part of one.
type Type struct {
	Name             TypeName
	Precision, Scale int
	// Fields are a struct's members, an array's "element", or a map's "key" and "value".
	Fields []Field

	others logjson.Members
	// alias is set if the log has its own spelling for the type.
	alias *typeAlias
}

// typeAlias is a spelling, such as a Spark user-defined type, that stands for a plain type.
type typeAlias struct {
	spelled, plain string
	userDefined    bool
}

// UserDefined reports whether the type is how a class of Spark's is stored, which fixes its parts.
func (t Type) UserDefined() bool { return t.alias != nil && t.alias.userDefined }

// Field is a column or a part of one. Only columns and struct members have metadata.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	Metadata FieldMetadata

	others logjson.Members
}

// Schema is a table's columns, partition columns included. It is never changed in place:
// edit a Clone.
type Schema []Field

// FieldMetadata maps keys to JSON values. Keys that are not understood are preserved.
type FieldMetadata map[string]json.RawMessage

// Keys of field metadata.
const (
	KeyComment               = "comment"
	KeyColumnID              = "delta.columnMapping.id"
	KeyPhysicalName          = "delta.columnMapping.physicalName"
	KeyInvariants            = "delta.invariants"
	KeyGeneration            = "delta.generationExpression"
	KeyDefault               = "CURRENT_DEFAULT"
	KeyIdentityStart         = "delta.identity.start"
	KeyIdentityStep          = "delta.identity.step"
	KeyIdentityHighWaterMark = "delta.identity.highWaterMark"
	KeyIdentityAllowExplicit = "delta.identity.allowExplicitInsert"
	KeyTypeChanges           = "delta.typeChanges"
	keyCharVarchar           = "__CHAR_VARCHAR_TYPE_STRING"
	KeyCollations            = "__COLLATIONS"
	keySQLType               = "deltasql.type"
)

// Has reports whether the key is present.
func (m FieldMetadata) Has(key string) bool { return m[key] != nil }

// Text returns a string value, or "" if there is none.
func (m FieldMetadata) Text(key string) string {
	text, _ := jsontext.String(string(m[key]))
	return text
}

// Int returns an integer value.
func (m FieldMetadata) Int(key string) (int64, bool) {
	n, err := strconv.ParseInt(string(m[key]), 10, 64)
	return n, err == nil
}

// Bool reports whether the value is true.
func (m FieldMetadata) Bool(key string) bool { return string(m[key]) == "true" }

// WithText returns a copy with a string value.
func (m FieldMetadata) WithText(key, value string) FieldMetadata {
	return m.with(key, jsontext.AppendQuoted(nil, value))
}

// WithInt returns a copy with an integer value.
func (m FieldMetadata) WithInt(key string, value int64) FieldMetadata {
	return m.with(key, strconv.AppendInt(nil, value, 10))
}

// WithBool returns a copy with a boolean value.
func (m FieldMetadata) WithBool(key string, value bool) FieldMetadata {
	return m.with(key, strconv.AppendBool(nil, value))
}

// Without returns a copy that lacks the key.
func (m FieldMetadata) Without(key string) FieldMetadata {
	c := maps.Clone(m)
	delete(c, key)
	return c
}

func (m FieldMetadata) with(key string, value json.RawMessage) FieldMetadata {
	c := make(FieldMetadata, len(m)+1)
	maps.Copy(c, m)
	c[key] = value
	return c
}

// Invariant returns the Spark SQL condition that the field's values must meet, or "".
func (f Field) Invariant() string {
	text, _ := jsontext.String(jsontext.Find(f.Metadata.Text(KeyInvariants), "expression", "expression"))
	return text
}

// Nested reports whether the type is a struct, an array or a map.
func (t Type) Nested() bool { return t.Name == Struct || t.Name == Array || t.Name == Map }

// Index returns the position of a column, or -1. The exact spelling wins over one in another case.
func (s Schema) Index(name string) int {
	if exact := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Resolve returns the field at each step of a path through structs, ignoring case, or nil.
func (s Schema) Resolve(path ...string) []Field {
	steps := make([]Field, 0, len(path))
	for _, name := range path {
		i := s.Index(name)
		if i < 0 {
			return nil
		}
		steps = append(steps, s[i])
		s = s[i].members()
	}
	return steps
}

func (f Field) members() Schema {
	if f.Type.Name != Struct {
		return nil
	}
	return f.Type.Fields
}

// Clone returns a copy whose fields, at any depth, may be assigned to.
func (s Schema) Clone() Schema {
	c := slices.Clone(s)
	for i := range c {
		c[i].Type.Fields = Schema(c[i].Type.Fields).Clone()
	}
	return c
}

// All yields every field at any depth, parents first.
func (s Schema) All() iter.Seq[*Field] {
	return func(yield func(*Field) bool) { s.walk(true, false, yield) }
}

// Named yields the columns and struct members at any depth, leaving out elements, keys,
// values and the parts of user-defined types.
func (s Schema) Named() iter.Seq[*Field] {
	return func(yield func(*Field) bool) { s.walk(true, true, yield) }
}

func (s Schema) walk(named, onlyNamed bool, yield func(*Field) bool) bool {
	for i := range s {
		f := &s[i]
		if (named || !onlyNamed) && !yield(f) {
			return false
		}
		if onlyNamed && f.Type.UserDefined() {
			continue
		}
		if !Schema(f.Type.Fields).walk(f.Type.Name == Struct, onlyNamed, yield) {
			return false
		}
	}
	return true
}

// Contains reports whether any field, at any depth, passes the test.
func (s Schema) Contains(test func(*Field) bool) bool {
	return !s.walk(true, false, func(f *Field) bool { return !test(f) })
}

// Scalar reports whether a value of the type is one that the log can spell.
func (t Type) Scalar() bool { return !t.Nested() && t.Name != Variant && t.Name != Void }

// HasBounds reports whether Spark keeps a minimum and maximum for the type.
func (t Type) HasBounds() bool { return t.Scalar() && t.Name != Binary && t.Name != Boolean }
