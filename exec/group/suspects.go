package group

import (
	"context"
	"math"
	"math/bits"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	zoneBits = 14
	// sharedZone is the owner of a zone in which several runs have keys.
	sharedZone = -1
	// edgeGroups is how many groups at each end of a run show where its keys lie.
	edgeGroups = 256
)

// excerpt is the keys of some of a run's groups.
type excerpt struct {
	*run
	whole *run
	// groups are their numbers in whole. It is nil if run is whole.
	groups []int32
}

// inWhole translates numbers of groups, in place.
func (e excerpt) inWhole(groups []int32) []int32 {
	if e.groups == nil {
		return groups
	}
	return keys.Pick(groups, e.groups, groups)
}

// suspects returns the groups of each run that another run may have too. If the
// input is clustered by an integer key, such as a day or a rising ID, those are few:
// its range is cut into zones, and a zone that only one run has needs no search.
func (s *stage) suspects(ctx context.Context) ([]excerpt, error) {
	excerpts := lists.Map(s.runs, func(r *run) excerpt { return excerpt{run: r, whole: r} })
	z, ok := clusteredKey(s.runs)
	if !ok {
		return excerpts, nil
	}
	owners := make([]int32, 1<<zoneBits)
	var zones []int32
	for i, r := range s.runs {
		owner := int32(i + 1)
		zones = z.of(zones, r)
		for _, zone := range zones {
			if known := owners[zone]; known == 0 {
				owners[zone] = owner
			} else if known != owner {
				owners[zone] = sharedZone
			}
		}
		if err := pipeline.Cancelled(ctx); err != nil {
			return nil, err
		}
	}
	workers := min(s.Query.Workers, len(s.runs))
	return excerpts, pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		var zones []int32
		for i := id; i < len(s.runs) && ctx.Err() == nil; i += workers {
			zones = z.of(zones, s.runs[i])
			excerpts[i].narrow(zones, owners)
		}
		return pipeline.Cancelled(ctx)
	})
}

func (e *excerpt) narrow(zones, owners []int32) {
	groups := zones[:0]
	for group, zone := range zones {
		if owners[zone] == sharedZone {
			groups = append(groups, int32(group))
		}
	}
	// A copy of many keys would take memory that nobody has reserved.
	if len(groups) > len(zones)/4 {
		return
	}
	e.groups = append([]int32{}, groups...)
	e.run = &run{keys: &vector.Batch{}}
	e.keys.Gather(e.whole.keys, e.groups)
	if len(e.whole.hashes) == e.whole.keys.Rows {
		e.hashes = keys.Pick(nil, e.whole.hashes, groups)
	}
}

// zoning cuts the values of a key into equal ranges. Those outside them, and NULL, join the outermost.
type zoning struct {
	column    int
	low, high int64
}

// clusteredKey finds a key whose values span little at the edges of runs, for all that they span together.
func clusteredKey(runs []*run) (zoning, bool) {
	var edge vector.Vector
	for column, key := range runs[0].keys.Columns {
		if p := key.Type.Physical(); p != vector.PhysicalInt32 && p != vector.PhysicalInt64 {
			continue
		}
		z := zoning{column, math.MaxInt64, math.MinInt64}
		spans := 0.0
		for _, r := range runs {
			size := min(r.keys.Rows, edgeGroups)
			for _, from := range []int{0, r.keys.Rows - size} {
				edge.Slice(r.keys.Columns[column], from, from+size)
				if low, high, ok := keys.Bounds(&edge); ok {
					z.low, z.high = min(z.low, low), max(z.high, high)
					spans += float64(high) - float64(low)
				}
			}
		}
		if z.low < z.high && spans < float64(z.high)-float64(z.low) {
			return z, true
		}
	}
	return zoning{}, false
}

// of returns the zone of each of a run's groups, in buffer if it has room.
func (z zoning) of(buffer []int32, r *run) []int32 {
	zones, v := keys.Sized(buffer, r.keys.Rows), r.keys.Columns[z.column]
	if v.Type.Physical() == vector.PhysicalInt32 {
		fillZones(zones, vector.Values[int32](v), z)
	} else {
		fillZones(zones, vector.Values[int64](v), z)
	}
	for group, null := range v.Nulls {
		if null {
			zones[group] = 0
		}
	}
	return zones
}

func fillZones[T int32 | int64](zones []int32, values []T, z zoning) {
	shift := max(bits.Len64(uint64(z.high-z.low))-zoneBits, 0) & 63
	for group, value := range values[:len(zones)] {
		zones[group] = int32(uint64(min(max(int64(value), z.low), z.high)-z.low) >> shift)
	}
}
