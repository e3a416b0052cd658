package sql

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// typeSynonyms maps the types that are one unquoted word to their internal names.
var typeSynonyms = map[string]string{
	"smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8", "real": "float4",
	"decimal": "numeric", "dec": "numeric", "boolean": "bool",
	"byte": "tinyint", "short": "int2", "long": "int8", "string": "text", "binary": "bytea",
	"timestamp_ntz": "timestamp", "timestamp_ltz": "timestamptz",
}

// compoundTypeWords begin the types that keywordType reads.
var compoundTypeWords = wordSet("double float decimal dec numeric national nchar character char varchar bit time timestamp interval")

var intervalUnits = wordSet("year month week day hour minute second millisecond microsecond")

func (p *parser) typeName() *TypeName {
	defer p.ascend(p.descend())
	t := p.baseType()
	if t.Name == "bpchar" && t.Modifiers == nil && !strings.Contains(fold(p.textFrom(t.Pos)), "bpchar") {
		t.Modifiers = []int{1}
	}
	if p.accept("array") && !p.at("[") {
		return arrayOf(t)
	}
	for pairs := 0; p.accept("["); pairs++ {
		p.deepen()
		if !p.at("]") {
			p.integer()
		}
		p.expect("]")
		t = arrayOf(t)
		t.Dimension = pairs > 0
	}
	return t
}

func arrayOf(element *TypeName) *TypeName {
	return &TypeName{Pos: element.Pos, Name: "array", Fields: []TypeField{{Type: element}}}
}

func (p *parser) baseType() *TypeName {
	switch {
	case compoundTypeWords[p.token.word]:
		return p.keywordType()
	case p.atAny("array", "map", "struct") && strings.HasPrefix(p.peek(1).word, "<"):
		return p.nestedType()
	case keywords[p.token.word] == Reserved:
		p.unexpected()
	}
	t := p.namedType(p.nameFrom(p.label()))
	t.Modifiers = p.typeModifiers()
	return t
}

func (p *parser) namedType(name Name) *TypeName {
	t := &TypeName{Pos: name[0].Pos}
	t.Schema, t.Name = p.splitBuiltin(name)
	if synonym, ok := typeSynonyms[t.Name]; ok && len(name) == 1 && !name[0].Quoted {
		t.Name = synonym
	}
	return t
}

func (p *parser) typeModifiers() []int {
	if !p.at("(") {
		return nil
	}
	return parenList(p, func() int { return int(p.integer()) })
}

func (p *parser) keywordType() *TypeName {
	t := &TypeName{Pos: p.pos()}
	word := p.advance().word
	switch word {
	case "double":
		p.accept("precision")
		t.Name = "float8"
		return t
	case "float":
		t.Name = p.floatType()
		return t
	case "decimal", "dec", "numeric":
		t.Name = "numeric"
	case "national":
		p.expectAny("character", "char")
		fallthrough
	case "character", "char", "nchar":
		t.Name = p.ifVarying("varchar", "bpchar")
	case "bit":
		t.Name = p.ifVarying("varbit", "bit")
	default:
		t.Name = word
	}
	t.Modifiers = p.typeModifiers()
	switch {
	case word == "interval" && t.Modifiers == nil:
		p.intervalFields(t)
	case word == "time", word == "timestamp":
		if p.accept("with", "time", "zone") || !p.accept("without", "time", "zone") && p.spark && word == "timestamp" {
			t.Name += "tz"
		}
	case t.Name == "numeric" && p.spark && t.Modifiers == nil:
		t.Modifiers = []int{10, 0}
	}
	return t
}

func (p *parser) ifVarying(varying, fixed string) string {
	if p.accept("varying") {
		return varying
	}
	return fixed
}

func (p *parser) floatType() string {
	const realBits, doubleBits = 24, 53
	pos := p.pos()
	bits := int64(doubleBits)
	if p.spark {
		bits = realBits
	} else if p.at("(") {
		bits = parenthesized(p, p.integer)
	}
	if bits < 1 || bits > doubleBits {
		p.fail(pos, sqlerr.New(sqlerr.InvalidParameterValue, "precision for type float must be between 1 and %d bits", doubleBits))
	}
	if bits <= realBits {
		return "float4"
	}
	return "float8"
}

// intervalUnit returns the singular of the unit that t names, or "".
func intervalUnit(t token) string {
	if unit := strings.TrimSuffix(t.word, "s"); intervalUnits[unit] {
		return unit
	}
	return ""
}

func (p *parser) intervalFields(t *TypeName) {
	if intervalUnit(p.token) == "" {
		return
	}
	t.IntervalFrom = intervalUnit(p.advance())
	t.IntervalTo = t.IntervalFrom
	if p.accept("to") {
		t.IntervalTo = p.expectAny("month", "hour", "minute", "second")
	}
	if t.IntervalTo == "second" {
		t.Modifiers = p.typeModifiers()
	}
}

// nestedType reads Spark's ARRAY<T>, MAP<K, V> and STRUCT<name: T, …>.
func (p *parser) nestedType() *TypeName {
	t := &TypeName{Pos: p.pos(), Name: p.advance().word}
	p.angleBracket("<")
	switch t.Name {
	case "struct":
		t.Fields = list(p, p.structField)
	case "map":
		t.Fields = []TypeField{{Type: p.typeName()}}
		p.expect(",")
		fallthrough
	default:
		t.Fields = append(t.Fields, TypeField{Type: p.typeName()})
	}
	p.angleBracket(">")
	return t
}

// angleBracket consumes one character of an operator such as >>.
func (p *parser) angleBracket(bracket string) {
	if !strings.HasPrefix(p.token.word, bracket) {
		p.unexpected()
		return
	}
	p.token.end = p.token.start + 1
	p.advance()
}

func (p *parser) structField() TypeField {
	field := TypeField{Name: p.label().Text}
	p.accept(":")
	field.Type = p.typeName()
	field.NotNull = p.accept("not", "null")
	if p.accept("comment") {
		field.Comment = p.stringValue()
	}
	return field
}
