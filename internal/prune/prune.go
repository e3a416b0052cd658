// Package prune decides which zones of a table can be skipped for a predicate.
//
// A zone is any run of rows with known bounds: a partition, a file, a row group
// or a page. A Pruner compiles a predicate into tests that each narrow a list of
// zones to those in which some row may be TRUE. Skipping needs proof, so what a
// test does not understand, and any zone without bounds, is kept.
//
// NOT is pushed to the leaves, and every comparison, IN list and prefix becomes
// one form: a sorted set of ranges that a zone's bounds must overlap. A monotonic
// function of a field is applied to the field's bounds. A part of the predicate
// that reads only uniform columns, which have one value in each zone as partition
// columns do, is simply evaluated.
package prune

import (
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Field is a column, or the member that Path leads to through its structs.
type Field struct {
	Column expr.ColumnID
	Path   []int
}

func (f Field) key() string {
	key := strconv.Itoa(int(f.Column))
	for _, member := range f.Path {
		key += " " + strconv.Itoa(member)
	}
	return key
}

// Bounds describe a field, with an entry for each zone.
type Bounds struct {
	// Min and Max are flat, and enclose every value but NaN. NULL means unknown. An enum is bounded by its bytes.
	Min, Max *vector.Vector
	// Nulls counts the NULLs among Rows rows that include the zone's. Each is -1 where unknown.
	Nulls, Rows []int64
	// MayHaveNaN matters for floating-point fields. Nil stands for true throughout.
	MayHaveNaN []bool
}

// NaNPossible reports whether a zone may hold a NaN, which lies above its Max.
func (b *Bounds) NaNPossible(zone int) bool {
	return b.Min.Type.IsFloat() && (b.MayHaveNaN == nil || b.MayHaveNaN[zone])
}

// AllNull reports whether a zone is known to hold only NULLs.
func (b *Bounds) AllNull(zone int) bool { return b.Nulls[zone] >= 0 && b.Nulls[zone] == b.Rows[zone] }

// Zones says what is known of some zones. Any of the functions may be nil.
type Zones struct {
	// Bounds returns nil if it knows nothing of the field.
	Bounds func(Field) *Bounds
	// Values returns a uniform column with a row for each zone.
	Values func(expr.ColumnID) *vector.Vector
	// MayContain is false if no zone holds any of the values.
	MayContain func(Field, []vector.Value) bool
}

// Pruner is a compiled predicate. It is immutable and safe for concurrent use.
type Pruner struct {
	env             *expr.Env
	root            test
	bounded, probed []Field
}

// New compiles a predicate whose parameters are folded. Uniform lists the columns
// that Zones.Values can give.
func New(env *expr.Env, predicate expr.Expr, uniform []expr.ColumnID) *Pruner {
	c := compiler{uniform: uniform, bounded: map[string]Field{}, probed: map[string]Field{}}
	root := c.compile(predicate, false)
	return &Pruner{env, root, sortedFields(c.bounded), sortedFields(c.probed)}
}

// Bounded lists the fields whose bounds Keep may ask for.
func (p *Pruner) Bounded() []Field { return p.bounded }

// Probed lists the fields that Keep may pass to Zones.MayContain.
func (p *Pruner) Probed() []Field { return p.probed }

// Keep returns those of the ascending candidates in which the predicate may be
// true of a row. It does not change candidates.
func (p *Pruner) Keep(zones Zones, candidates []int32) []int32 {
	return p.root(&run{Zones: zones, env: p.env}, candidates)
}

// test narrows a list of zones without changing it.
type test func(r *run, candidates []int32) []int32

// run is one call of Keep.
type run struct {
	Zones
	env   *expr.Env
	known map[string]*Bounds
}

func (r *run) boundsOf(field Field, key string) *Bounds {
	bounds, ok := r.known[key]
	if !ok && r.Bounds != nil {
		if r.known == nil {
			r.known = map[string]*Bounds{}
		}
		bounds = r.Bounds(field)
		r.known[key] = bounds
	}
	return bounds
}

func keepAll(_ *run, candidates []int32) []int32 { return candidates }

func keepNone(*run, []int32) []int32 { return nil }

func keepIf(candidates []int32, keep func(zone int) bool) []int32 {
	var kept []int32
	for _, zone := range candidates {
		if keep(int(zone)) {
			kept = append(kept, zone)
		}
	}
	return kept
}

func allOf(tests []test) test {
	return func(r *run, candidates []int32) []int32 {
		for _, t := range tests {
			if len(candidates) == 0 {
				break
			}
			candidates = t(r, candidates)
		}
		return candidates
	}
}

// anyOf asks each test only about the zones that no earlier one has kept.
func anyOf(tests []test) test {
	return func(r *run, candidates []int32) []int32 {
		undecided := candidates
		for _, t := range tests {
			undecided = without(undecided, t(r, undecided))
			if len(undecided) == 0 {
				break
			}
		}
		return without(candidates, undecided)
	}
}

// without removes a subset from an ascending list.
func without(all, subset []int32) []int32 {
	if len(subset) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(zone int32) bool {
		found := len(subset) > 0 && subset[0] == zone
		if found {
			subset = subset[1:]
		}
		return found
	})
}
