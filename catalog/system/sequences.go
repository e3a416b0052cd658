package system

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

const defaultTableOID = 2604

// Sequences are the functions of sequences, for one statement.
type Sequences interface {
	Next(ctx context.Context, oid uint32, values []int64) error
	Current(ctx context.Context, oid uint32) (int64, error)
	Last() (int64, error)
	Set(ctx context.Context, oid uint32, to catalog.Position) error
	Position(ctx context.Context, sequence *catalog.Object) (catalog.Position, error)
}

// SequenceFields are the columns of a sequence that is read as a table.
var SequenceFields = []vector.Field{
	{Name: "last_value", Type: vector.Int64Type, NotNull: true},
	{Name: "log_cnt", Type: vector.Int64Type, NotNull: true},
	{Name: "is_called", Type: vector.BoolType, NotNull: true},
}

// Mention returns what names a sequence or a function in an expression.
func Mention(object *catalog.Object, withSchema bool) string {
	name := choose(withSchema, qualified(object.Name), sql.QuoteIdent(object.Name.Name))
	return choose(object.Sequence != nil, sql.QuoteString(name)+"::regclass", name)
}

// listSequences gives each its row of pg_class.
func (c *Catalog) listSequences() (listed []*relation, _ error) {
	sequences, err := c.connection.Objects(c.ctx, catalog.SequenceKind)
	for _, o := range sequences {
		entry := &catalog.Relation{Name: o.Name, Owner: o.Owner, Grants: o.Grants, Comment: o.Comment, Revision: o.Revision}
		listed = append(listed, &relation{Relation: entry, oid: int64(RelationOID(o.Name)), sequence: o})
	}
	return listed, err
}

// sequenceOf returns the sequence that a table's column owns, or nil.
func (c *Catalog) sequenceOf(table catalog.Name, column string) *relation {
	state, err := c.connection.State(c.ctx)
	if err != nil {
		return nil // The listing has failed for the same reason.
	}
	if found := state.SequenceOf(catalog.ColumnName{Table: table, Column: column}); found != nil {
		return c.byName[found.Name]
	}
	return nil
}

// describeOwnDefault adds to a column what it has from sequences, or a default that only deltasql computes.
func (c *Catalog) describeOwnDefault(table *relation, field schema.Field, described *column) {
	if field.IsIdentity() {
		described.identity = choose(field.IsAlwaysIdentity(), "a", "d")
		described.sequence = c.sequenceOf(table.Name, field.Name)
		if owned := described.sequence; owned != nil && field.Metadata.Bool(schema.KeySerial) {
			described.identity = ""
			described.expression = "nextval(" + Mention(owned.sequence, !c.isVisible(owned)) + ")"
			described.needs = []string{owned.sequence.ID}
		}
		return
	}
	if !field.Metadata.Has(schema.KeyOwnDefault) {
		return
	}
	described.needs = field.Metadata.Needs(schema.DefaultAspect)
	described.expression = c.spellDefault(field.Metadata.Text(schema.KeyOwnDefault), described.needs)
}

// spellDefault gives the objects that a default needs the names that they have now.
func (c *Catalog) spellDefault(stored string, needs []string) string {
	spelled, err := sql.FillPlaceholders(stored, func(number int) (string, error) {
		state, err := c.connection.State(c.ctx)
		if err != nil || number < 1 || number > len(needs) || state.ObjectByID(needs[number-1]) == nil {
			return "$" + strconv.Itoa(number), err
		}
		object := state.ObjectByID(needs[number-1])
		return Mention(object, !c.isObjectVisible(object)), nil
	})
	return choose(err == nil, spelled, stored)
}

func (c *Catalog) isObjectVisible(object *catalog.Object) bool {
	if listed := c.byName[object.Name]; object.Sequence != nil {
		return listed != nil && c.isVisible(listed)
	}
	return slices.Contains(c.connection.SearchPath(), object.Schema)
}

func (s *scan) eachSequence(describe func(r *relation, q *catalog.Sequence) row) error {
	_, err := s.relations()
	for _, r := range s.sequences {
		if cells := describe(r, r.sequence.Sequence); cells != nil {
			s.add(cells)
		}
	}
	return err
}

func fillSequenceClasses(s *scan) error {
	return s.eachSequence(func(r *relation, _ *catalog.Sequence) row {
		cells := classRow(r)
		cells["relkind"] = text("S")
		cells["relam"] = number(0)
		cells["relnatts"] = number(len(SequenceFields))
		cells["relreplident"] = text("n")
		return cells
	})
}

func sequenceType(q *catalog.Sequence) *vector.Type {
	return cmp.Or(map[string]*vector.Type{"smallint": vector.Int16Type, "integer": vector.Int32Type}[q.Type], vector.Int64Type)
}

func fillSequences(s *scan) error {
	return s.eachSequence(func(r *relation, q *catalog.Sequence) row {
		return row{
			"seqrelid": number(r.oid), "seqtypid": number(typeOf(sequenceType(q)).oid), "seqstart": number(q.Start),
			"seqincrement": number(q.Increment), "seqmax": number(q.Max), "seqmin": number(q.Min), "seqcache": number(q.Cache), "seqcycle": flag(q.Cycle),
		}
	})
}

func fillSequenceList(s *scan) error {
	var failure error
	err := s.eachSequence(func(r *relation, q *catalog.Sequence) row {
		cells := row{
			"schemaname": text(r.Schema), "sequencename": text(r.Name.Name), "sequenceowner": ownerName(r.Owner),
			"data_type": number(typeOf(sequenceType(q)).oid), "start_value": number(q.Start), "min_value": number(q.Min), "max_value": number(q.Max),
			"increment_by": number(q.Increment), "cycle": flag(q.Cycle), "cache_size": number(q.Cache),
		}
		if kept, _ := s.candidates([]row{cells}); len(kept) == 0 || !s.wants("last_value") || failure != nil {
			return cells
		}
		last, err := lastValue(s.Catalog, r)
		if !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
			failure = err
		}
		cells["last_value"] = last
		return cells
	})
	return cmp.Or(err, failure)
}

func lastValue(c *Catalog, r *relation) (vector.Value, error) {
	at, err := c.connection.Sequences().Position(c.ctx, r.sequence)
	return choose(at.Called && err == nil, number(at.Last), null), err
}

func digits(n int64) vector.Value { return text(strconv.FormatInt(n, 10)) }

func fillStandardSequences(s *scan) error {
	return s.eachSequence(func(r *relation, q *catalog.Sequence) row {
		cells := row{
			"sequence_catalog": text(catalog.Database), "sequence_schema": text(r.Schema), "sequence_name": text(r.Name.Name), "data_type": text(q.Type),
			"start_value": digits(q.Start), "minimum_value": digits(q.Min), "maximum_value": digits(q.Max), "increment": digits(q.Increment),
			"cycle_option": yesNo(q.Cycle),
		}
		addDimensions(cells, sequenceType(q))
		return choose(q.Identity, nil, cells)
	})
}

// addIdentityOptions completes a row of information_schema.columns.
func addIdentityOptions(cells row, c column) {
	if c.identity == "" || c.sequence == nil {
		return
	}
	q := c.sequence.sequence.Sequence
	cells["identity_start"] = digits(q.Start)
	cells["identity_increment"] = digits(q.Increment)
	cells["identity_maximum"] = digits(q.Max)
	cells["identity_minimum"] = digits(q.Min)
	cells["identity_cycle"] = yesNo(q.Cycle)
}

// fillSequenceOwners opens the tables that own sequences, for the numbers of their columns.
func fillSequenceOwners(s *scan) error {
	if _, err := s.relations(); err != nil {
		return err
	}
	owned := slices.DeleteFunc(slices.Clone(s.sequences), func(r *relation) bool { return s.ownerOf(r) == nil })
	if len(owned) == 0 {
		return nil
	}
	kept, err := s.candidates(lists.Map(owned, func(r *relation) row { return row{"objid": number(r.oid), "refobjid": number(s.ownerOf(r).oid)} }))
	owned = lists.Map(kept, func(i int32) *relation { return owned[i] })
	if err == nil {
		err = s.open(lists.Map(owned, s.ownerOf))
	}
	for _, r := range owned {
		q := r.sequence.Sequence
		column := relationAddress(q.OwnedBy.Table)
		column.column = vector.FieldIndex(s.definition(s.ownerOf(r)).fields(), q.OwnedBy.Column) + 1
		s.addDependency(relationAddress(r.Name), choose(q.Identity, internalDependency, automaticDependency), column)
	}
	return err
}

// ownerOf returns the table that owns a sequence, or nil.
func (c *Catalog) ownerOf(r *relation) *relation {
	if owner := r.sequence.Sequence.OwnedBy; owner != nil {
		return c.byName[owner.Table]
	}
	return nil
}

// defaultsNeeding returns the source of the rows that tie defaults to the sequences, or the functions, that they name.
func defaultsNeeding(kind catalog.ObjectKind) func(*scan) error {
	return func(s *scan) error {
		tables, err := s.relations()
		if err != nil {
			return err
		}
		state, err := s.connection.State(s.ctx)
		if err != nil {
			return err
		}
		owners := lists.Map(s.sequences, s.ownerOf)
		needsAny := func(r *relation) bool { return r != nil && (len(r.Needs) > 0 || slices.Contains(owners, r)) }
		tables = slices.DeleteFunc(slices.Clone(tables), func(r *relation) bool {
			return r.View != nil || !needsAny(r) && (r.Partition == nil || !needsAny(s.byName[state.RootOf(r.Relation).Name]))
		})
		err = s.open(tables)
		for _, table := range tables {
			for _, c := range s.definition(table).columns {
				s.addNeeds(address{class: defaultTableOID, oid: defaultOID(table, c)}, state, c.needs, kind)
			}
		}
		return err
	}
}

// viewsNeeding is defaultsNeeding for the queries of views.
func viewsNeeding(kind catalog.ObjectKind) func(*scan) error {
	return func(s *scan) error {
		state, err := s.connection.State(s.ctx)
		if err != nil {
			return err
		}
		views, err := s.views()
		for _, view := range views {
			s.addNeeds(ruleAddress(view), state, view.Needs, kind)
		}
		return err
	}
}

// addNeeds adds the dependencies on those of some objects that are of a kind.
func (s *scan) addNeeds(needer address, state *catalog.State, ids []string, kind catalog.ObjectKind) {
	for _, id := range ids {
		if object := state.ObjectByID(id); object != nil && object.Kind == kind {
			s.addDependency(needer, normalDependency, objectAddress(object))
		}
	}
}

func defaultOID(table *relation, c column) int64 {
	return hashOID("default", table.Schema, table.Name.Name, c.Name)
}

func sequenceFunctions() []*expr.Function {
	oidOf := func(arg vector.Value) uint32 { return uint32(arg.Int) }
	next := define("nextval(regclass) int8", "The next value of a sequence.", nil)
	next[0].Kernel = nextValues
	functions := slices.Concat(next,
		define("currval(regclass) int8", "The value that a sequence last gave to this connection.", func(c *Catalog, args []vector.Value) (vector.Value, error) {
			if args[0].Null {
				return null, nil
			}
			value, err := c.connection.Sequences().Current(c.ctx, oidOf(args[0]))
			return number(value), err
		}),
		define("lastval() int8", "The value that any sequence last gave to this connection.", func(c *Catalog, _ []vector.Value) (vector.Value, error) {
			value, err := c.connection.Sequences().Last()
			return number(value), err
		}),
		define("setval(regclass int8 | regclass int8 bool) int8", "Sets the last value of a sequence or, with false, the next one.",
			func(c *Catalog, args []vector.Value) (vector.Value, error) {
				if slices.ContainsFunc(args, func(arg vector.Value) bool { return arg.Null }) {
					return null, nil
				}
				return args[1], c.connection.Sequences().Set(c.ctx, oidOf(args[0]), catalog.Position{Last: args[1].Int, Called: len(args) == 2 || args[2].Bool})
			}),
	)
	for _, f := range functions {
		f.Volatility = expr.Volatile
		f.SeesNulls = true
		f.Traits = expr.UsesSequence
	}
	return slices.Concat(functions,
		define("pg_get_serial_sequence(text text) text", "The sequence that a table's column owns.", serialSequence),
		define("pg_sequence_last_value(regclass) int8", "The last value that a sequence has given to anybody.", func(c *Catalog, args []vector.Value) (vector.Value, error) {
			r, err := c.relation(args[0].Int)
			if r == nil || r.sequence == nil {
				return null, cmp.Or[error](err, sqlerr.New(sqlerr.WrongObjectType, "the relation with OID %d is not a sequence", args[0].Int))
			}
			return lastValue(c, r)
		}),
	)
}

// nextValues draws at once for each run of rows that name the same sequence.
func nextValues(env *expr.Env, call *expr.Call) (expr.Kernel, error) {
	c, ok := env.Objects.(*Catalog)
	if !ok {
		return nil, sqlerr.Unsupported("%s outside a statement", call.Func.Name)
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		values := vector.Values[int64](out)
		for from, to := 0, 0; from < len(values); from = to {
			sequence := args[0].Value(from)
			for to = from + 1; to < len(values) && !sequence.Null && !args[0].IsNull(to) && args[0].Value(to).Int == sequence.Int; {
				to++
			}
			if sequence.Null {
				out.SetValue(from, null)
			} else if err := c.connection.Sequences().Next(c.ctx, uint32(sequence.Int), values[from:to]); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func serialSequence(c *Catalog, args []vector.Value) (vector.Value, error) {
	table, err := c.relationArgument(args[0])
	if table == nil {
		return null, err
	}
	name := args[1].Text
	if vector.FieldIndex(c.definition(table).fields(), name) < 0 {
		return null, sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", name, table.Name.Name)
	}
	if owned := c.sequenceOf(table.Name, name); owned != nil {
		return text(qualified(owned.Name)), nil
	}
	return null, nil
}

func (d *definition) fields() []vector.Field {
	fields := make([]vector.Field, len(d.columns))
	for i, c := range d.columns {
		fields[i] = c.Field
	}
	return fields
}
