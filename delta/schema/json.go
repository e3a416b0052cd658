package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	maxTypeDepth        = 100
	maxDecimalPrecision = 38
)

// typeJSON is a type as the log spells it: a name, or an object for a nested type.
type typeJSON struct {
	Type              TypeName          `json:"type"`
	Fields            []json.RawMessage `json:"fields"`
	ElementType       json.RawMessage   `json:"elementType"`
	ContainsNull      bool              `json:"containsNull"`
	KeyType           json.RawMessage   `json:"keyType"`
	ValueType         json.RawMessage   `json:"valueType"`
	ValueContainsNull bool              `json:"valueContainsNull"`
	// SQLType is how a Spark user-defined type is stored.
	SQLType json.RawMessage `json:"sqlType"`
}

type fieldJSON struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Nullable bool            `json:"nullable"`
	Metadata FieldMetadata   `json:"metadata"`
}

// Parse reads a metaData action's schemaString.
func Parse(text string) (Schema, error) {
	t, err := parseType([]byte(text), 0)
	if err != nil {
		return nil, err
	}
	if t.Name != Struct {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the table's schema is of type %s, not a struct", t.Name)
	}
	return t.Fields, nil
}

func parseType(raw json.RawMessage, depth int) (Type, error) {
	if depth > maxTypeDepth {
		return Type{}, sqlerr.New(sqlerr.ProgramLimitExceeded, "the table's schema is nested more than %d deep", maxTypeDepth)
	}
	if name, ok := jsontext.String(string(raw)); ok {
		return parsePrimitive(name)
	}
	var j typeJSON
	if err := json.Unmarshal(raw, &j); err != nil {
		return Type{}, sqlerr.New(sqlerr.DataCorrupted, "the table's schema is not valid: %w", err)
	}
	t := Type{Name: j.Type}
	var childTypes []json.RawMessage
	switch j.Type {
	case Struct:
		t.others = logjson.Besides(string(raw), "type", "fields")
		for _, rawField := range j.Fields {
			var f fieldJSON
			if err := json.Unmarshal(rawField, &f); err != nil {
				return Type{}, sqlerr.New(sqlerr.DataCorrupted, "the table's schema is not valid: %w", err)
			}
			others := logjson.Besides(string(rawField), "name", "type", "nullable", "metadata")
			t.Fields = append(t.Fields, Field{Name: f.Name, Nullable: f.Nullable, Metadata: f.Metadata, others: others})
			childTypes = append(childTypes, f.Type)
		}
	case Array:
		t.others = logjson.Besides(string(raw), "type", "elementType", "containsNull")
		t.Fields = []Field{{Name: "element", Nullable: j.ContainsNull}}
		childTypes = []json.RawMessage{j.ElementType}
	case Map:
		t.others = logjson.Besides(string(raw), "type", "keyType", "valueType", "valueContainsNull")
		t.Fields = []Field{{Name: "key"}, {Name: "value", Nullable: j.ValueContainsNull}}
		childTypes = []json.RawMessage{j.KeyType, j.ValueType}
	case "udt":
		stored, err := parseType(j.SQLType, depth+1)
		stored.alias = &typeAlias{spelled: string(raw), plain: string(stored.appendPlainJSON(nil)), userDefined: true}
		return stored, err
	default:
		return Type{}, sqlerr.Unsupported("Delta type %q", j.Type)
	}
	for i, child := range childTypes {
		var err error
		if t.Fields[i].Type, err = parseType(child, depth+1); err != nil {
			return Type{}, err
		}
	}
	return t, nil
}

func parsePrimitive(name string) (Type, error) {
	switch t := (Type{Name: TypeName(name)}); t.Name {
	case Boolean, Byte, Short, Integer, Long, Float, Double, String, Binary, Date, Timestamp, TimestampNTZ, Variant, Void:
		return t, nil
	case Decimal:
		return Type{Name: Decimal, Precision: 10}, nil
	case "null":
		// Spark called void so before 3.2.
		return Type{Name: Void, alias: &typeAlias{spelled: `"null"`, plain: `"void"`}}, nil
	}
	t := Type{Name: Decimal}
	if _, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &t.Precision, &t.Scale); err != nil {
		return Type{}, sqlerr.Unsupported("Delta type %q", name)
	}
	if t.Precision < 1 || t.Precision > maxDecimalPrecision || t.Scale < 0 || t.Scale > t.Precision {
		return Type{}, sqlerr.Unsupported("Delta type %q", name)
	}
	return t, nil
}

// JSON returns the schemaString of a metaData action.
func (s Schema) JSON() string {
	return string(Type{Name: Struct, Fields: s}.appendJSON(nil))
}

// String returns the type's name in the protocol, such as "decimal(10,2)".
func (t Type) String() string {
	if t.Name == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return string(t.Name)
}

// aliasHolds reports whether the type is still the one that the log's own spelling stands for.
func (t Type) aliasHolds() bool {
	return t.alias != nil && t.alias.plain == string(t.appendPlainJSON(nil))
}

func (t Type) appendJSON(b []byte) []byte {
	if t.aliasHolds() {
		return append(b, t.alias.spelled...)
	}
	return t.appendPlainJSON(b)
}

func (t Type) appendPlainJSON(b []byte) []byte {
	switch t.Name {
	case Struct:
		b = append(b, `{"type":"struct","fields":[`...)
		for _, f := range t.Fields {
			b = f.appendJSON(jsontext.AppendComma(b))
		}
		return t.others.CloseObject(append(b, ']'))
	case Array:
		b = t.Fields[0].Type.appendJSON(append(b, `{"type":"array","elementType":`...))
		return t.others.CloseObject(fmt.Appendf(b, `,"containsNull":%t`, t.Fields[0].Nullable))
	case Map:
		b = t.Fields[0].Type.appendJSON(append(b, `{"type":"map","keyType":`...))
		b = t.Fields[1].Type.appendJSON(append(b, `,"valueType":`...))
		return t.others.CloseObject(fmt.Appendf(b, `,"valueContainsNull":%t`, t.Fields[1].Nullable))
	default:
		return jsontext.AppendQuoted(b, t.String())
	}
}

func (f Field) appendJSON(b []byte) []byte {
	b = jsontext.AppendQuoted(append(b, `{"name":`...), f.Name)
	b = f.Type.appendJSON(append(b, `,"type":`...))
	b = strconv.AppendBool(append(b, `,"nullable":`...), f.Nullable)
	b = append(b, `,"metadata":{`...)
	for _, key := range slices.Sorted(maps.Keys(f.Metadata)) {
		b = append(jsontext.AppendKey(b, key), f.Metadata[key]...)
	}
	return f.others.CloseObject(append(b, '}'))
}
