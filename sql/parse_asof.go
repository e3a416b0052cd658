package sql

import "github.com/deltasql/deltasql/internal/sqlerr"

// atAsOfJoin reports whether the word ASOF starts a join here.
func (p *parser) atAsOfJoin() bool {
	if p.token.word != "asof" {
		return false
	}
	_, joins := joinKinds[p.peek(1).word]
	return joins && p.peek(1).word != "cross"
}

// asOfIsAlias reports whether the next join's ON reads a column asof.x that no other table could have, so
// that the ASOF before the join is the alias that PostgreSQL takes it for.
func (p *parser) asOfIsAlias() bool {
	if p.hasTableAsOf {
		return false
	}
	inCondition := false
	for t, depth := p.peek(1), 0; t.kind != tokenEnd && t.word != ";" && depth >= 0; t = p.scan(t.end) {
		switch t.word {
		case "(":
			depth++
		case ")":
			depth--
		case "on":
			inCondition = inCondition || depth == 0
		case "using", "from", "join":
			if inCondition || t.word == "using" {
				return false
			}
		case "asof":
			if qualifies := p.scan(t.end).word == "."; inCondition || !qualifies {
				return inCondition && qualifies
			}
		}
	}
	return false
}

func (p *parser) asOfJoinKind(join *Join) JoinKind {
	switch p.joinKind() {
	case InnerJoin:
		return AsOfJoin
	case LeftJoin:
		return AsOfLeftJoin
	}
	p.fail(join.Pos, sqlerr.Unsupported("an ASOF JOIN that is not INNER or LEFT").WithHint("For an alias, write AS asof."))
	return AsOfJoin
}
