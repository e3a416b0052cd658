package dml

import (
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// arbiter is a key by which ON CONFLICT finds the row that a proposed one conflicts with. It reads Rules.Layout.
type arbiter struct {
	BoundIndex
	// index is the name of its index, if it has one, and names are those of its parts.
	index      string
	names      []string
	nullsEqual bool
	enforced   bool
	deferrable bool
}

// arbiters returns at least one. An index that is not enforced serves too.
func (t *Target) arbiters(conflict *sql.OnConflict, alias string) ([]arbiter, error) {
	keys, err := t.Snapshot.SharedKeys()
	if err != nil {
		return nil, err
	}
	var chosen []arbiter
	switch {
	case conflict.Constraint.Name != "":
		chosen, err = t.namedArbiter(keys, conflict.Constraint)
	case len(conflict.Target) > 0:
		chosen, err = t.inferArbiter(keys, conflict, alias)
	default:
		chosen, err = t.bindArbiters(keys.Indexes)
	}
	switch {
	case err != nil:
		return nil, err
	case len(chosen) == 0:
		return nil, sqlerr.Unsupported("ON CONFLICT without a list of columns, on a table that has no key,").At(conflict.Position()).
			WithHint("Add a primary key or a unique constraint, or name the columns that identify a row.")
	case slices.ContainsFunc(chosen, func(a arbiter) bool { return a.deferrable }):
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters")
	}
	return chosen, nil
}

// bindArbiters binds those of the indexes that are unique.
func (t *Target) bindArbiters(indexes []tabledef.Index) (arbiters []arbiter, err error) {
	for _, index := range indexes {
		if !index.IsUnique() {
			continue
		}
		a := arbiter{index: index.Name, nullsEqual: index.NullsNotDistinct, enforced: index.IsEnforced()}
		a.deferrable = index.Deferrable && a.enforced
		if a.BoundIndex, err = BindIndex(t.binder, t.row, index); err != nil {
			return nil, err
		}
		for _, part := range index.Parts {
			a.names = append(a.names, part.Column+part.Expression)
		}
		arbiters = append(arbiters, a)
	}
	return arbiters, nil
}

func (t *Target) namedArbiter(keys tabledef.Keys, name sql.Ident) ([]arbiter, error) {
	// A partition's key is a partial index of the table.
	if index := keys.Index(name.Name); index != nil && (index.IsConstraint() || index.OfPartition) {
		named, err := t.bindArbiters([]tabledef.Index{*index})
		if err != nil || len(named) > 0 && t.covers(named[0], nil) {
			return named, err
		}
	}
	if _, isCheck := t.Snapshot.Properties().Constraints()[name.Name]; isCheck || keys.ForeignKey(name.Name) != nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "constraint %q for table %q does not exist", name.Name, t.Name)
}

// inferArbiter finds the index with the listed parts. On a table that enforces none, any columns will do.
func (t *Target) inferArbiter(keys tabledef.Keys, conflict *sql.OnConflict, alias string) ([]arbiter, error) {
	listed, err := t.bindConflictTarget(conflict, alias)
	if err != nil {
		return nil, err
	}
	all, err := t.bindArbiters(keys.Indexes)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(all, func(a arbiter) bool { return !t.infers(listed.BoundIndex, a) })
	if len(matching) > 0 {
		return []arbiter{slices.MaxFunc(matching, func(a, b arbiter) int { return a.reach() - b.reach() })}, nil
	}
	if len(listed.names) < len(listed.Parts) || listed.Where != nil || slices.ContainsFunc(keys.Indexes, tabledef.Index.IsEnforced) {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	for i, part := range listed.Parts {
		if part.Type().IsNested() {
			return nil, sqlerr.Unsupported("ON CONFLICT on the nested column %q", listed.names[i]).At(conflict.Position())
		}
	}
	return []arbiter{listed}, nil
}

// bindConflictTarget names only the parts that are columns.
func (t *Target) bindConflictTarget(conflict *sql.OnConflict, alias string) (listed arbiter, err error) {
	const clause = "ON CONFLICT"
	scope := t.rowScope(alias)
	for _, written := range conflict.Target {
		part, err := t.binder.Expr(scope.Relation, written, clause)
		if err != nil {
			return listed, err
		}
		listed.Parts = append(listed.Parts, part)
		if column, ok := part.(*expr.Column); ok {
			listed.names = append(listed.names, t.Fields[slices.Index(t.Rules.Layout, column.ID)].Name)
		}
	}
	if conflict.TargetWhere != nil {
		if listed.Where, err = t.binder.Condition(scope.Relation, conflict.TargetWhere, "WHERE"); err != nil {
			return listed, err
		}
	}
	return listed, scope.CheckNoSubquery(clause)
}

// infers reports whether what ON CONFLICT lists names an index. What lacks the value of a parameter
// fits any, since the statement is then only described, and is bound again to run.
func (t *Target) infers(listed BoundIndex, a arbiter) bool {
	own, _ := t.withParams(a.Parts)
	parts, known := t.withParams(listed.Parts)
	if known && (!isSubset(own, parts) || !isSubset(parts, own)) {
		return false
	}
	return t.covers(a, listed.Where)
}

// covers reports whether an index has all rows of the named partition or table that meet a condition, which may be nil.
func (t *Target) covers(a arbiter, condition expr.Expr) bool {
	if a.Where == nil {
		return true
	}
	given := []expr.Expr{expr.Bool(true)}
	if t.slice != nil {
		given = append(given, plainConjuncts(t.slice)...)
	}
	if condition != nil {
		where, known := t.binder.WithParams(condition)
		if !known {
			return true
		}
		given = append(given, plainConjuncts(where)...)
	}
	return isSubset(plainConjuncts(a.Where), given)
}

func (t *Target) withParams(exprs []expr.Expr) (folded []expr.Expr, known bool) {
	for _, e := range exprs {
		if e, known = t.binder.WithParams(e); !known {
			return nil, false
		}
		folded = append(folded, asText(e))
	}
	return folded, true
}

// plainConjuncts spells alike the conditions that differ only as "a", "a = true" and "a AND true" do.
func plainConjuncts(condition expr.Expr) []expr.Expr {
	terms := slices.Clone(expr.Conjuncts(asText(expr.Fold(nil, condition))))
	for i, term := range terms {
		compare, ok := term.(*expr.Compare)
		if !ok || compare.Op != expr.Eq {
			continue
		}
		switch {
		case expr.Equal(compare.Right, expr.Bool(true)):
			terms[i] = compare.Left
		case expr.Equal(compare.Right, expr.Bool(false)):
			terms[i] = expr.Negate(compare.Left)
		}
	}
	return terms
}

// asText spells varchar and text alike, since their values compare alike.
func asText(e expr.Expr) expr.Expr {
	isText := func(t *vector.Type) bool {
		return t.Kind == vector.String && (t.Alias == vector.StringType.Alias || t.Alias == vector.AliasVarchar)
	}
	return expr.Rewrite(e, func(node expr.Expr) expr.Expr {
		switch node := node.(type) {
		case *expr.Constant:
			if isText(node.Type()) && !node.Value.Null {
				return expr.Const(vector.StringValue(node.Value.Text))
			}
		case *expr.Cast:
			if isText(node.To) && node.To.Length == 0 && isText(node.Arg.Type()) {
				return node.Arg
			}
		}
		return node
	})
}

func isSubset(some, all []expr.Expr) bool {
	return !slices.ContainsFunc(some, func(e expr.Expr) bool {
		return !slices.ContainsFunc(all, func(other expr.Expr) bool { return expr.Equal(e, other) })
	})
}

// reach ranks indexes with the same parts by how many rows they cover. One that must be refused comes first.
func (a arbiter) reach() (rank int) {
	for _, holds := range []bool{a.deferrable, a.Where == nil, a.nullsEqual} {
		rank *= 2
		if holds {
			rank++
		}
	}
	return rank
}
