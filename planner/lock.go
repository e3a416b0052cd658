package planner

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// LockedRow stands for a row by two fingerprints: that of its key, and that of all its columns.
type LockedRow struct{ Key, Content uint64 }

// RowLock is what a locking clause does with the rows of one table. Workers call its functions concurrently.
type RowLock struct {
	// Key are the columns that tell the table's rows apart, or nil for all.
	Key []int
	// Admits, if set, chooses the rows that the query sees, before they are counted against a LIMIT.
	Admits func(LockedRow) bool
	// Take is told of the rows that the query yields, and of those that OFFSET passes over.
	Take func(LockedRow)
}

// Locker prepares to lock the rows of a table. It returns nil for a view, and where nobody else sees the rows.
type Locker func(sql.Locking) (*RowLock, error)

// itemSource is what an item of FROM was made of, as far as locking needs to know.
type itemSource struct {
	// table is a table with its scan, or a view with its query.
	table *Table
	scan  *plan.Scan
	query *output
	// position is that of its name.
	position int
	// joined are the items of a join that has an alias.
	joined []*fromItem
	// kind is what a clause must not name, as errors call it.
	kind string
}

// node is the plan of a table or view.
func (s itemSource) node() plan.Node {
	if s.scan != nil {
		return s.scan
	}
	return s.query.node
}

// lockedScan is a table that a query locks, with the strongest of the clauses that apply.
type lockedScan struct {
	itemSource
	clause sql.Locking
	lock   *RowLock
	// key and content carry the fingerprints up from the scan.
	key, content plan.Column
}

type lockedScans []*lockedScan

// lockAndLimit is sortAndLimit for a query that has locking clauses.
func (b *Binder) lockAndLimit(out *output, query *sql.Query, outer *scope) error {
	scans, err := lockedBy(query.Locking, out)
	if err != nil {
		return err
	}
	if query.WithTies && slices.ContainsFunc(query.Locking, func(c sql.Locking) bool { return c.Wait == sql.SkipLocked }) {
		return sqlerr.New(sqlerr.SyntaxError, "SKIP LOCKED and WITH TIES options cannot be used together")
	}
	for _, s := range scans {
		if s.lock, err = s.table.Lock(s.clause); err != nil {
			return sqlerr.From(err).At(s.position)
		}
		if err := b.carryFingerprints(&out.node, s); err != nil {
			return err
		}
	}
	scans = slices.DeleteFunc(scans, func(s *lockedScan) bool { return s.lock == nil })
	out.node = scans.admitted(out.node)
	unlimited := out.node
	if err := b.sortAndLimit(out, query, outer); err != nil {
		return err
	}
	if limit, ok := out.node.(*plan.Limit); ok && out.node != unlimited && limit.Offset != nil {
		limit.Input = scans.taken(&plan.Limit{Input: limit.Input, Count: rowsReached(limit)})
	} else {
		out.node = scans.taken(out.node)
	}
	return nil
}

func lockedBy(clauses []sql.Locking, out *output) (scans lockedScans, _ error) {
	for _, clause := range clauses {
		if out.from == nil && out.unlockable == "" {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot be applied to VALUES", clause.Strength)
		}
		if err := scans.addQuery(clause, out); err != nil {
			return nil, err
		}
	}
	return scans, nil
}

func (s *lockedScans) addQuery(clause sql.Locking, out *output) error {
	if out.unlockable != "" {
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s is not allowed with %s", clause.Strength, out.unlockable)
	}
	if out.from == nil {
		return nil
	}
	items, err := namedItems(clause, out.from.items)
	if err != nil {
		return err
	}
	clause.Of = nil
	return s.addItems(clause, items)
}

func namedItems(clause sql.Locking, all []*fromItem) (named []*fromItem, _ error) {
	if clause.Of == nil {
		return all, nil
	}
	for _, name := range clause.Of {
		item, err := (&Relation{items: withJoined(all)}).item(sql.Name{name})
		switch {
		case err != nil:
			return nil, at(err, name)
		case item == nil:
			return nil, at(sqlerr.New(sqlerr.UndefinedTable, "relation %q in %s clause not found in FROM clause", name.Name, clause.Strength), name)
		case item.source.table == nil && item.source.query == nil:
			return nil, at(sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot be applied to a %s", clause.Strength, cmp.Or(item.source.kind, "function")), name)
		}
		named = append(named, item)
	}
	return named, nil
}

// withJoined adds the items that the aliases of joins hide, which a locking clause can still name.
func withJoined(items []*fromItem) []*fromItem {
	all := slices.Clone(items)
	for _, item := range items {
		all = append(all, withJoined(item.source.joined)...)
	}
	return all
}

func (s *lockedScans) addItems(clause sql.Locking, items []*fromItem) error {
	for _, item := range items {
		if err := s.addItem(clause, item.source); err != nil {
			return err
		}
	}
	return nil
}

func (s *lockedScans) addItem(clause sql.Locking, source itemSource) error {
	if table := source.table; table != nil && table.Lock == nil {
		return sqlerr.Unsupported("%s on what is not the current version of a Delta table", clause.Strength).At(clause.Position())
	}
	switch {
	case source.scan != nil:
		s.addScan(clause, source)
		return nil
	case source.query == nil:
		return s.addItems(clause, source.joined)
	case source.table != nil:
		if _, err := source.table.Lock(clause); err != nil {
			return sqlerr.From(err).At(source.position)
		}
	}
	return s.addQuery(clause, source.query)
}

func (s *lockedScans) addScan(clause sql.Locking, source itemSource) {
	i := slices.IndexFunc(*s, func(other *lockedScan) bool { return other.scan == source.scan })
	if i < 0 {
		*s = append(*s, &lockedScan{itemSource: source, clause: clause})
		return
	}
	strongest := &(*s)[i].clause
	strongest.Strength = max(strongest.Strength, clause.Strength)
	strongest.Wait = max(strongest.Wait, clause.Wait)
}

// unlockableBy names what keeps a SELECT's rows from being those of its tables, or is empty.
func unlockableBy(written *sql.Select, b *block, columns []*column) string {
	switch {
	case written.Distinct || written.DistinctOn != nil:
		return "DISTINCT clause"
	case written.GroupBy != nil:
		return "GROUP BY clause"
	case written.Having != nil:
		return "HAVING clause"
	case b.grouped || len(b.aggregate.Calls) > 0:
		return "aggregate functions"
	case len(b.windows) > 0:
		return "window functions"
	case slices.ContainsFunc(columns, func(c *column) bool { return expr.Contains(c.value, returnsSet) }):
		return "set-returning functions in the target list"
	}
	return ""
}
