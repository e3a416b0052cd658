package sql

import "github.com/deltasql/deltasql/internal/sqlerr"

var frameUnits = map[string]FrameUnit{"range": FrameRange, "rows": FrameRows, "groups": FrameGroups}

func (p *parser) over() *Window {
	if p.at("(") {
		return p.window()
	}
	return &Window{Pos: p.pos(), Base: p.ident()}
}

func (p *parser) namedWindow() NamedWindow {
	name := p.ident()
	p.expect("as")
	return NamedWindow{Name: name, Window: p.window()}
}

func (p *parser) window() *Window {
	window := &Window{Pos: p.pos()}
	p.expect("(")
	if p.isName(p.token) && !p.atAny("partition", "range", "rows", "groups") {
		window.Base = p.ident()
	}
	if p.accept("partition") {
		p.expect("by")
		window.PartitionBy = list(p, p.expr)
	}
	window.OrderBy = p.orderBy()
	if unit, ok := frameUnits[p.token.word]; ok {
		window.Frame = p.frame(unit)
	}
	p.expect(")")
	return window
}

func (p *parser) frame(unit FrameUnit) *Frame {
	frame := &Frame{Pos: p.advance().pos(), Unit: unit, End: FrameBound{Kind: CurrentRow}}
	between := p.accept("between")
	frame.Start = p.frameBound()
	if between {
		p.expect("and")
		frame.End = p.frameBound()
	}
	if problem := frameProblem(frame.Start.Kind, frame.End.Kind); problem != "" {
		p.fail(frame.Pos, sqlerr.New(sqlerr.WindowingError, "%s", problem))
	}
	if p.accept("exclude") {
		frame.Exclude = p.exclusion()
	}
	return frame
}

func frameProblem(start, end BoundKind) string {
	switch {
	case start == UnboundedFollowing:
		return "frame start cannot be UNBOUNDED FOLLOWING"
	case end == UnboundedPreceding:
		return "frame end cannot be UNBOUNDED PRECEDING"
	case start == CurrentRow && end < start:
		return "frame starting from current row cannot have preceding rows"
	case end < start:
		return "frame starting from following row cannot have preceding rows"
	}
	return ""
}

func (p *parser) frameBound() FrameBound {
	switch {
	case p.accept("unbounded", "preceding"):
		return FrameBound{Kind: UnboundedPreceding}
	case p.accept("unbounded", "following"):
		return FrameBound{Kind: UnboundedFollowing}
	case p.accept("current", "row"):
		return FrameBound{Kind: CurrentRow}
	}
	bound := FrameBound{Kind: OffsetPreceding, Offset: p.expr()}
	if p.expectAny("preceding", "following") == "following" {
		bound.Kind = OffsetFollowing
	}
	return bound
}

func (p *parser) exclusion() Exclusion {
	switch {
	case p.accept("current", "row"):
		return ExcludeCurrentRow
	case p.accept("group"):
		return ExcludeGroup
	case p.accept("ties"):
		return ExcludeTies
	}
	p.expect("no", "others")
	return ExcludeNoOthers
}
