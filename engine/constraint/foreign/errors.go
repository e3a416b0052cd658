package foreign

import (
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func (r Reference) subject() sqlerr.Subject {
	return sqlerr.Subject{Schema: r.Child.Schema, Table: r.Child.Name.Name, Constraint: r.Name}
}

func (l *link) spell(e end, key []vector.Value) string {
	if !e.readable {
		return "Key"
	}
	return "Key " + constraint.SpellKey(l.env.Exec.Env.Text(), e.names, key)
}

func (l *link) badRow() *sqlerr.Error {
	return sqlerr.New(sqlerr.ForeignKeyViolation, "insert or update on table %q violates foreign key constraint %q", l.Child.Name.Name, l.Name).About(l.subject())
}

func (l *link) notPresent(key []vector.Value) error {
	if l.Parent.Relation == nil {
		return l.badRow().WithDetail("Table %q no longer exists.", l.ForeignKey.Parent.Name).WithHint("UNDROP that table, or drop the constraint.")
	}
	return l.badRow().WithDetail("%s is not present in table %q.", l.spell(l.child, key), l.Parent.Name.Name)
}

func (l *link) partlyNull([]vector.Value) error {
	return l.badRow().WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
}

func (l *link) stillReferenced(key []vector.Value) error {
	child := l.Child.Name.Name
	return sqlerr.New(sqlerr.ForeignKeyViolation, "update or delete on table %q violates foreign key constraint %q on table %q", l.Parent.Name.Name, l.Name, child).
		WithDetail("%s is still referenced from table %q.", l.spell(l.parent, key), child).About(l.subject())
}

// missedByAction is for a row that an action would have changed, had it been committed in time.
func (l *link) missedByAction([]vector.Value) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
		WithDetail("Another transaction added a row to table %q that foreign key constraint %q has to change.", l.Child.Name.Name, l.Name)
}

// CheckTypes refuses a key whose column at some place cannot be compared with the parent's.
func CheckTypes(key tabledef.ForeignKey, place int, child, parent *vector.Type) error {
	// A comparison that depends on the time zone would hold for one connection and not for another.
	zoned := (child.Kind == vector.TimestampTZ) != (parent.Kind == vector.TimestampTZ)
	converts := expr.CanCast(child, parent, expr.Implicit) || family(child) != 0 && family(child) == family(parent)
	if _, _, err := alike(expr.Null(child), expr.Null(parent)); converts && !zoned && err == nil {
		return nil
	}
	return sqlerr.New(sqlerr.DatatypeMismatch, "foreign key constraint %q cannot be implemented", key.Name).
		WithDetail("Key columns %q and %q are of incompatible types: %s and %s.",
			key.Columns[place], key.ParentColumns[place], expr.TypeName(child.Unlimited()), expr.TypeName(parent.Unlimited()))
}

// family returns the widest of the kinds that compare with a type's either way round, or 0.
func family(t *vector.Type) vector.Kind {
	switch t.Kind {
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64:
		return vector.Int64
	case vector.Float32, vector.Float64:
		return vector.Float64
	case vector.Date, vector.Timestamp:
		return vector.Timestamp
	}
	return 0
}
