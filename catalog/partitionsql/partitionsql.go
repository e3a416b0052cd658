// Package partitionsql spells partitions as SQL: their keys and bounds as PostgreSQL shows them, and
// the conditions that choose their rows. No condition is ever NULL.
package partitionsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/keysql"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/lists"
)

// The conditions that need no column.
const (
	Always = "true"
	Never  = "false"
)

func parts(key *catalog.PartitionKey) []string {
	return lists.Map(key.Parts, func(part tabledef.IndexPart) string { return keysql.Part(part, true) })
}

func list(items []string) string { return "(" + strings.Join(items, ", ") + ")" }

// Key is what follows PARTITION BY.
func Key(key *catalog.PartitionKey) string {
	return strings.ToUpper(key.Strategy) + " " + list(parts(key))
}

// Bound is what follows PARTITION OF and the parent's name.
func Bound(b catalog.Bound) string {
	switch {
	case b.In != nil:
		return "FOR VALUES IN " + list(b.In)
	case b.From != nil:
		return "FOR VALUES FROM " + list(b.From) + " TO " + list(b.To)
	case b.Modulus > 0:
		return fmt.Sprintf("FOR VALUES WITH (modulus %d, remainder %d)", b.Modulus, b.Remainder)
	}
	return "DEFAULT"
}

// Slice is the condition that a table's rows meet if they are a relation's, which may be the table itself.
func Slice(state *catalog.State, r *catalog.Relation) string {
	parent := state.ParentOf(r)
	if parent == nil {
		return Always
	}
	return Within(state, parent, r.Partition.Bound)
}

// Within is Slice for a bound, whether or not a partition has it.
func Within(state *catalog.State, parent *catalog.Relation, bound catalog.Bound) string {
	return All(Slice(state, parent), among(state, parent, bound))
}

// among tells a bound's rows from the other rows of the parent.
func among(state *catalog.State, parent *catalog.Relation, bound catalog.Bound) string {
	if !bound.IsDefault() {
		return withinAny(parent.PartitionKey, []catalog.Bound{bound})
	}
	others := withinAny(parent.PartitionKey, explicitBounds(state.PartitionsOf(parent)))
	if others == Never {
		return Always
	}
	return "(NOT " + others + ")"
}

// Routed is the condition that the rows of a relation's Slice meet if some partition at the lowest level takes them.
func Routed(state *catalog.State, r *catalog.Relation) string {
	if r.PartitionKey == nil {
		return Always
	}
	var leaves []*catalog.Relation
	var ways []string
	partitions := state.PartitionsOf(r)
	hasDefault := false
	for _, p := range partitions {
		hasDefault = hasDefault || p.Partition.Bound.IsDefault()
		if below := Routed(state, p); below == Always && !p.Partition.Bound.IsDefault() {
			leaves = append(leaves, p)
		} else {
			ways = append(ways, All(among(state, r, p.Partition.Bound), below))
		}
	}
	if hasDefault && !slices.ContainsFunc(partitions, func(p *catalog.Relation) bool { return p.PartitionKey != nil }) {
		return Always
	}
	return anyOf(append(ways, withinAny(r.PartitionKey, explicitBounds(leaves)))...)
}

// Leaf is an expression that has, for each row of a relation, what spell gives for its partition at the lowest level.
func Leaf(state *catalog.State, r *catalog.Relation, spell func(*catalog.Relation) string) string {
	if r.PartitionKey == nil {
		return spell(r)
	}
	branches := []string{"WHEN false THEN " + spell(r)}
	for _, p := range state.PartitionsOf(r) {
		branches = append(branches, "WHEN "+among(state, r, p.Partition.Bound)+" THEN "+Leaf(state, p, spell))
	}
	return "CASE " + strings.Join(branches, " ") + " ELSE " + spell(r) + " END"
}

func explicitBounds(partitions []*catalog.Relation) []catalog.Bound {
	return slices.DeleteFunc(lists.Map(partitions, func(p *catalog.Relation) catalog.Bound { return p.Partition.Bound }), catalog.Bound.IsDefault)
}

// withinAny stays short however many partitions there are, as long as they leave few gaps.
func withinAny(key *catalog.PartitionKey, bounds []catalog.Bound) string {
	switch {
	case len(bounds) == 0:
		return Never
	case key.Strategy == "list":
		return inLists(parts(key)[0], bounds)
	case key.Strategy == "hash":
		return inResidues(parts(key), bounds)
	}
	present := lists.Map(parts(key), func(part string) string { return part + " IS NOT NULL" })
	ranges := lists.Map(joinedRanges(bounds), func(b catalog.Bound) string {
		return All(beside(parts(key), b.From, ">=", ">", catalog.MinValue), beside(parts(key), b.To, "<", "<=", catalog.MaxValue))
	})
	return All(append(present, anyOf(ranges...))...)
}

func inLists(part string, bounds []catalog.Bound) string {
	var values []string
	for _, b := range bounds {
		values = append(values, b.In...)
	}
	conditions := []string{Never, Never}
	if slices.Contains(values, catalog.NullValue) {
		conditions[0] = "(" + part + " IS NULL)"
	}
	values = slices.DeleteFunc(values, func(value string) bool { return value == catalog.NullValue })
	if len(values) > 0 {
		conditions[1] = All(part+" IS NOT NULL", part+" IN "+list(values))
	}
	return anyOf(conditions...)
}

func inResidues(parts []string, bounds []catalog.Bound) string {
	greatest := slices.Max(lists.Map(bounds, func(b catalog.Bound) int64 { return b.Modulus }))
	var covered int64
	for _, b := range bounds {
		covered += greatest / b.Modulus
	}
	if covered == greatest {
		return Always
	}
	return anyOf(lists.Map(bounds, func(b catalog.Bound) string {
		return fmt.Sprintf("satisfies_hash_partition(0, %d, %d, %s)", b.Modulus, b.Remainder, strings.Join(parts, ", "))
	})...)
}

// joinedRanges makes one range of those that follow each other without a gap.
func joinedRanges(bounds []catalog.Bound) (joined []catalog.Bound) {
	ends, next := map[string]bool{}, map[string][]string{}
	for _, b := range bounds {
		ends[list(b.To)] = true
		next[list(b.From)] = b.To
	}
	for _, b := range bounds {
		if ends[list(b.From)] {
			continue
		}
		for next[list(b.To)] != nil {
			b.To = next[list(b.To)]
		}
		joined = append(joined, b)
	}
	return joined
}

// beside compares a key with one end of a range. An infinite value ends the comparison at the parts before it,
// which then pass if they are equal and the value is the outermost.
func beside(parts, end []string, usual, other, outermost string) string {
	finite := slices.IndexFunc(end, func(value string) bool { return value == catalog.MinValue || value == catalog.MaxValue })
	operator := usual
	switch {
	case finite < 0:
		finite = len(end)
	case finite == 0 && end[0] == outermost:
		return Always
	case finite == 0:
		return Never
	case end[finite] == catalog.MaxValue:
		operator = other
	}
	return list(parts[:finite]) + " " + operator + " " + list(end[:finite])
}

// All is the conjunction of conditions.
func All(conditions ...string) string { return combine(conditions, " AND ", Always, Never) }

func anyOf(conditions ...string) string { return combine(conditions, " OR ", Never, Always) }

func combine(conditions []string, operator, neutral, decisive string) string {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == neutral })
	switch {
	case slices.Contains(conditions, decisive):
		return decisive
	case len(conditions) == 0:
		return neutral
	case len(conditions) == 1:
		return conditions[0]
	}
	return "(" + strings.Join(conditions, operator) + ")"
}
