package sql

import "github.com/deltasql/deltasql/internal/sqlerr"

var sequenceOptionWords = wordSet("as increment start cache minvalue maxvalue cycle no restart owned sequence logged unlogged")

func (p *parser) createSequence(s *CreateSequence) Statement {
	s.IfNotExists = p.ifNotExists()
	s.Name = p.tableName()
	p.sequenceOptions(&s.Options)
	return s
}

func (p *parser) alterSequence(pos Pos) Statement {
	s := &AlterSequence{Pos: pos, IfExists: p.ifExists(), Name: p.tableName()}
	switch at := p.pos(); {
	case p.accept("rename", "to"):
		s.Move = &RenameTo{Pos: at, To: p.toTableName(Name{p.ident()})}
	case p.accept("set", "schema"):
		s.Move = &SetSchema{Pos: at, Schema: p.ident()}
	case p.accept("set", "logged"), p.accept("set", "unlogged"):
	default:
		p.sequenceOption(&s.Options)
		p.sequenceOptions(&s.Options)
	}
	return s
}

func (p *parser) sequenceOptions(o *SequenceOptions) {
	for sequenceOptionWords[p.token.word] {
		p.sequenceOption(o)
	}
}

func (p *parser) sequenceOption(o *SequenceOptions) {
	switch pos := p.pos(); {
	case p.accept("as"):
		setOnce(p, pos, &o.Type, p.typeName())
	case p.accept("increment"):
		p.accept("by")
		setOnce(p, pos, &o.Increment, new(p.bigint()))
	case p.accept("start"):
		p.accept("with")
		setOnce(p, pos, &o.Start, new(p.bigint()))
	case p.accept("cache"):
		setOnce(p, pos, &o.Cache, new(p.bigint()))
	case p.at("minvalue"), p.at("no", "minvalue"):
		setOnce(p, pos, &o.Min, p.sequenceLimit())
	case p.at("maxvalue"), p.at("no", "maxvalue"):
		setOnce(p, pos, &o.Max, p.sequenceLimit())
	case p.accept("cycle"):
		setOnce(p, pos, &o.Cycle, new(true))
	case p.accept("no", "cycle"):
		setOnce(p, pos, &o.Cycle, new(false))
	case p.accept("restart"):
		restart := &OptionalNumber{}
		if p.accept("with") || p.atNumber() {
			restart.Value = new(p.bigint())
		}
		setOnce(p, pos, &o.Restart, restart)
	case p.accept("owned", "by"):
		setOnce(p, pos, &o.OwnedBy, p.sequenceOwner())
	case p.accept("sequence", "name"):
		setOnce(p, pos, &o.Name, new(p.tableName()))
	default:
		p.expectAny("logged", "unlogged")
	}
}

// setOnce refuses an option that has been given already.
func setOnce[T any](p *parser, pos Pos, option **T, value *T) {
	if *option != nil {
		p.failSyntax(pos, "conflicting or redundant options")
	}
	*option = value
}

// bigint is integer with the error of a value that does not fit.
func (p *parser) bigint() int64 {
	pos, wasNumber := p.pos(), p.err == nil && p.atNumber()
	n := p.integer()
	if wasNumber && p.err != nil {
		p.err = sqlerr.New(sqlerr.NumericValueOutOfRange, "the value is not one of type bigint").At(pos.Position())
	}
	return n
}

func (p *parser) sequenceLimit() *OptionalNumber {
	none := p.accept("no")
	p.advance()
	if none {
		return &OptionalNumber{}
	}
	return &OptionalNumber{new(p.bigint())}
}

func (p *parser) sequenceOwner() *SequenceOwner {
	name := p.nameFrom(p.label())
	if len(name) > 1 {
		return &SequenceOwner{Table: p.toTableName(name[:len(name)-1]), Column: name.Last()}
	}
	if name[0].Name != "none" {
		p.fail(name[0].Pos, sqlerr.New(sqlerr.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE."))
	}
	return &SequenceOwner{}
}

// generatedWhen reads ALWAYS or BY DEFAULT, and reports which.
func (p *parser) generatedWhen() (always bool) {
	always = p.accept("always")
	if !always {
		p.expect("by", "default")
	}
	return always
}

// identity reads what follows GENERATED … AS.
func (p *parser) identity(always bool) *Identity {
	p.expect("identity")
	identity := &Identity{Always: always}
	if p.accept("(") {
		p.sequenceOptions(&identity.Options)
		p.expect(")")
	}
	return identity
}

// identityAlteration reads the forms of ALTER COLUMN that are about identity, or returns nil.
func (p *parser) identityAlteration(pos Pos, column Name) AlterAction {
	switch {
	case p.accept("add", "generated"):
		always := p.generatedWhen()
		p.expect("as")
		return &AddIdentity{Pos: pos, Column: column, Identity: p.identity(always)}
	case p.accept("drop", "identity"):
		return &DropIdentity{Pos: pos, Column: column, IfExists: p.ifExists()}
	case !p.atIdentityOption():
		return nil
	}
	action := &AlterIdentity{Pos: pos, Column: column}
	for p.atIdentityOption() {
		p.accept("set")
		if at := p.pos(); p.accept("generated") {
			setOnce(p, at, &action.Always, new(p.generatedWhen()))
		} else {
			p.sequenceOption(&action.Options)
		}
	}
	return action
}

func (p *parser) atIdentityOption() bool {
	return p.at("restart") || p.at("set", "generated") || p.at("set") && sequenceOptionWords[p.peek(1).word]
}
