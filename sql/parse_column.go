package sql

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

// columnName reads the name of a column being declared, and explains the usual
// mistake: a reserved word, which Spark would have taken.
func (p *parser) columnName() Ident {
	if t := p.token; t.kind == tokenWord && !p.isName(t) {
		p.fail(t.pos(), sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s"`, t.text).
			WithHint(`%s is a reserved word. As a name, write it in quotes: "%s".`, strings.ToUpper(t.text), t.text))
	}
	return p.ident()
}

// columnDef reads what follows a column's name, and the constraints among it.
func (p *parser) columnDef(name Ident) (*ColumnDef, []*Constraint) {
	column := &ColumnDef{Name: name}
	if p.atAny(",", ")") {
		return column, nil
	}
	column.Type = p.typeName()
	if integer, ok := serialTypes[column.Type.Name]; ok {
		column.Type.Name, column.NotNull = integer, true
		column.Identity = &Identity{Start: 1, Step: 1}
	}
	var constraints []*Constraint
	nullable := false
	for {
		constraintName := p.constraintName()
		if p.atAny("check", "primary", "unique", "references") {
			constraints = append(constraints, p.constraint(constraintName, []Ident{name}))
		} else if p.accept("null") {
			nullable = true
		} else if !p.columnOption(column) {
			break
		}
	}
	if nullable && (column.NotNull || column.Identity != nil) {
		p.failSyntax(name.Pos, `conflicting NULL/NOT NULL declarations for column "%s"`, name.Text)
	}
	return column, constraints
}

func (p *parser) columnOption(column *ColumnDef) bool {
	if p.atAny("default", "generated") && (column.Default != nil || column.Generated != nil || column.Identity != nil) {
		p.failSyntax(p.pos(), `multiple default values specified for column "%s"`, column.Name.Text)
	}
	switch {
	case p.accept("not", "null"):
		column.NotNull = true
	case p.accept("default"):
		column.Default = p.sourceExpr()
	case p.accept("generated"):
		p.generated(column)
	case p.accept("comment"):
		column.Comment = p.stringValue()
	case p.accept("collate"):
		p.byteCollation()
	default:
		return false
	}
	return true
}

var byteCollations = wordSet("c posix default ucs_basic utf8_binary")

// byteCollation accepts the collations that order text as deltasql does.
func (p *parser) byteCollation() {
	if collation := p.columnPath().Last(); !byteCollations[fold(collation.Name)] {
		p.fail(collation.Pos, sqlerr.Unsupported(`collation "%s"`, collation.Name).WithHint("Text compares by its bytes."))
	}
}

func (p *parser) generated(column *ColumnDef) {
	always := p.accept("always")
	if !always {
		p.expect("by", "default")
	}
	p.expect("as")
	if always && p.at("(") {
		column.Generated = parenthesized(p, p.sourceExpr)
		p.accept("stored")
		return
	}
	p.expect("identity")
	column.Identity = &Identity{Always: always, Start: 1, Step: 1}
	if p.accept("(") {
		p.sequenceOptions(column.Identity)
		p.expect(")")
	}
}

func (p *parser) sequenceOptions(identity *Identity) {
	given := map[string]bool{}
	for option := p.token; p.sequenceOption(identity); option = p.token {
		if given[option.word] && option.word != "no" {
			p.failSyntax(option.pos(), "conflicting or redundant options")
		}
		given[option.word] = true
	}
	if identity.Step < 0 && !given["start"] {
		identity.Start = -1
	}
}

func (p *parser) sequenceOption(identity *Identity) bool {
	pos := p.pos()
	switch {
	case p.accept("start"):
		p.accept("with")
		identity.Start = p.integer()
	case p.accept("increment"):
		p.accept("by")
		identity.Step = p.integer()
		if identity.Step == 0 {
			p.fail(pos, sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero"))
		}
	case p.accept("cache"):
		p.integer()
	case p.accept("no"):
		p.expectAny("minvalue", "maxvalue", "cycle")
	default:
		if p.atAny("minvalue", "maxvalue", "cycle") {
			p.refuse(p.token.word)
		}
		return false
	}
	return true
}
