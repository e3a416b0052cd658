package sql

import "strings"

func (p *parser) lockingClauses() (clauses []Locking) {
	if p.accept("for", "read", "only") {
		return nil
	}
	for p.at("for") {
		clause := Locking{Pos: p.advance().pos(), Strength: p.lockStrength()}
		if p.accept("of") {
			clause.Of = list(p, func() Ident { return p.lockedName(clause.Strength) })
		}
		if p.accept("nowait") {
			clause.Wait = NoWait
		} else if p.accept("skip", "locked") {
			clause.Wait = SkipLocked
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

func (p *parser) lockStrength() LockStrength {
	for strength := ForKeyShare; strength <= ForUpdate; strength++ {
		if p.accept(strings.Fields(lockStrengths[strength])...) {
			return strength
		}
	}
	p.unexpected()
	return ForUpdate
}

func (p *parser) lockedName(strength LockStrength) Ident {
	name := p.ident()
	if p.at(".") {
		p.failSyntax(name.Pos, "%s must specify unqualified relation names", strength)
	}
	return name
}

func (p *parser) lock(pos Pos) Statement {
	p.advance()
	p.accept("table")
	s := &Lock{Pos: pos, Tables: list(p, p.relation), Mode: AccessExclusive}
	if p.accept("in") {
		s.Mode = p.lockMode()
	}
	if p.accept("nowait") {
		s.Wait = NoWait
	}
	return s
}

func (p *parser) lockMode() LockMode {
	for mode, words := range lockModes {
		if p.accept(strings.Fields(words + " mode")...) {
			return LockMode(mode)
		}
	}
	p.unexpected()
	return AccessExclusive
}
