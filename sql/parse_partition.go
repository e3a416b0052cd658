package sql

import "github.com/deltasql/deltasql/internal/sqlerr"

// partitionKey reads what follows PARTITION BY.
func (p *parser) partitionKey() *PartitionKey {
	key := &PartitionKey{Pos: p.pos()}
	if p.at("(") {
		p.fail(key.Pos, sqlerr.Unsupported("PARTITION BY without RANGE, LIST or HASH").WithHint("For Delta's folders, use PARTITIONED BY (column, …)."))
	}
	key.Strategy = p.label().Name
	if key.Strategy != "range" && key.Strategy != "list" && key.Strategy != "hash" {
		p.fail(key.Pos, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized partitioning strategy %q", key.Strategy))
	}
	key.Parts = parenList(p, func() *SourceExpr {
		part := p.sourceExpr()
		if p.atLabel() {
			p.unsupported("an operator class in a partition key")
		}
		return part
	})
	return key
}

// createPartition reads what follows PARTITION OF.
func (p *parser) createPartition(table *CreateTable) Statement {
	s := &CreatePartition{Pos: table.Pos, Name: table.Name, IfNotExists: table.IfNotExists, Parent: p.tableName()}
	switch {
	case table.OrReplace:
		p.fail(s.Pos, sqlerr.Unsupported("replacing a partition"))
	case table.Temporary:
		p.fail(s.Pos, sqlerr.Unsupported("a temporary partition"))
	case p.at("("):
		p.fail(p.pos(), sqlerr.Unsupported("a constraint or a default of one partition").WithHint("Give it to the partitioned table."))
	}
	s.Bound = p.partitionBound()
	if p.accept("partition", "by") {
		s.Key = p.partitionKey()
	}
	p.accept("using", "heap")
	p.storageParameters()
	p.refuse("tablespace")
	return s
}

func (p *parser) partitionBound() PartitionBound {
	bound := PartitionBound{Pos: p.pos()}
	if p.accept("default") {
		return bound
	}
	p.expect("for", "values")
	switch p.expectAny("in", "from", "with") {
	case "in":
		bound.Strategy = "list"
		bound.In = parenList(p, p.expr)
	case "from":
		bound.Strategy = "range"
		bound.From = parenList(p, p.expr)
		p.expect("to")
		bound.To = parenList(p, p.expr)
	case "with":
		bound.Strategy = "hash"
		p.hashBound(&bound)
	}
	return bound
}

func (p *parser) hashBound(bound *PartitionBound) {
	given := map[string]int64{}
	parts := parenList(p, func() string {
		word := p.expectAny("modulus", "remainder")
		given[word] = p.integer()
		return word
	})
	if len(parts) != 2 || len(given) != 2 {
		p.failSyntax(bound.Pos, "a hash partition needs one modulus and one remainder")
	}
	bound.Modulus = given["modulus"]
	bound.Remainder = given["remainder"]
}

func (p *parser) detachPartition(pos Pos) AlterAction {
	action := &DetachPartition{Pos: pos, Name: p.tableName()}
	p.accept("concurrently")
	p.refuse("finalize")
	return action
}
