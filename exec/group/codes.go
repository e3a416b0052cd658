package group

import (
	"math"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxCodes = 1 << 20
	// codesPerRow is how many cache entries each row pays to have cleared.
	codesPerRow = 16
	minCodeRows = 32
)

// codeCache finds groups without hashing when every key is a dictionary, a
// constant, or an integer in a narrow range. The keys of a row then combine to
// one small code, which indexes the numbers that the table gave such rows before.
type codeCache struct {
	domains []domain
	// groups holds a code's group plus one, and 0 if it is not known.
	groups  []int32
	credit  int
	codes   []int32
	missing []int32
}

// domain numbers the values of one key from 1; NULL is 0.
type domain struct {
	dictionary *vector.Vector
	// Without a dictionary, the values are the size integers from low on.
	low  int64
	size int
}

func (c *codeCache) forget() { clear(c.groups) }

// encode computes the rows' codes, or reports that the keys have too many.
func (c *codeCache) encode(batch *vector.Batch) bool {
	if batch.Rows < minCodeRows {
		return false
	}
	if c.domains == nil {
		c.domains = make([]domain, len(batch.Columns))
	}
	c.credit = min(c.credit+codesPerRow*batch.Rows, 2*maxCodes)
	count := 1
	for i, column := range batch.Columns {
		fits, changed := c.domains[i].cover(column)
		if changed {
			c.groups = c.groups[:0]
		}
		count *= c.domains[i].size + 1
		if !fits || count > maxCodes {
			return false
		}
	}
	if len(c.groups) == 0 {
		if count > c.credit {
			return false
		}
		c.credit -= count
		c.groups = keys.Sized(c.groups, count)
		c.forget()
	}
	c.codes = keys.Sized(c.codes, batch.Rows)
	clear(c.codes)
	stride := int32(1)
	for i, column := range batch.Columns {
		c.domains[i].addCodes(c.codes, column, stride)
		stride *= int32(c.domains[i].size + 1)
	}
	return true
}

// cover makes the domain hold a vector's values, and reports whether their numbers changed.
func (d *domain) cover(v *vector.Vector) (fits, changed bool) {
	switch v.Form {
	case vector.Constant:
		*d = domain{dictionary: v}
		return true, true
	case vector.Dictionary:
		changed = d.dictionary != v.Dict || !v.Dict.Frozen
		*d = domain{dictionary: v.Dict, size: v.Dict.Len()}
		return true, changed
	}
	low, high, ok := keys.Bounds(v)
	if !ok || uint64(high-low) >= maxCodes || low < math.MinInt64/2 || high > math.MaxInt64/2 {
		return false, false
	}
	if d.dictionary == nil && d.size > 0 {
		end := d.low + int64(d.size) - 1
		if low >= d.low && high <= end {
			return true, false
		}
		// Keys that keep rising need no memory of the earlier ones.
		if overlaps := low < end-int64(d.size)/2; overlaps && uint64(max(high, end)-min(low, d.low)) < maxCodes {
			low, high = min(low, d.low), max(high, end)
		}
	}
	margin := (high - low) / 16
	*d = domain{low: low - margin, size: int(high - low + 2*margin + 1)}
	return true, true
}

func (d *domain) addCodes(codes []int32, v *vector.Vector, stride int32) {
	switch {
	case v.Form == vector.Constant:
	case v.Form == vector.Dictionary:
		addCodes(codes, v.Codes, v.Nulls, 0, stride)
	case v.Type.Physical() == vector.PhysicalInt64:
		addCodes(codes, vector.Values[int64](v), v.Nulls, d.low, stride)
	case v.Type.Physical() == vector.PhysicalInt32:
		addCodes(codes, vector.Values[int32](v), v.Nulls, d.low, stride)
	case v.Type.Physical() == vector.PhysicalInt16:
		addCodes(codes, vector.Values[int16](v), v.Nulls, d.low, stride)
	default:
		addCodes(codes, vector.Values[int8](v), v.Nulls, d.low, stride)
	}
}

func addCodes[T keys.Integer](codes []int32, values []T, nulls []bool, low int64, stride int32) {
	values, base := values[:len(codes)], int32(low)-1
	if nulls == nil {
		for row, value := range values {
			codes[row] += (int32(value) - base) * stride
		}
		return
	}
	for row, value := range values {
		if !nulls[row] {
			codes[row] += (int32(value) - base) * stride
		}
	}
}

// lookup writes the rows' groups. If some are unknown, it returns a row for each such code.
func (c *codeCache) lookup(groupOf []int32) (missing []int32) {
	groups, unknown := c.groups, int32(0)
	groupOf = groupOf[:len(c.codes)]
	for row, code := range c.codes {
		group := groups[code] - 1
		groupOf[row] = group
		unknown |= group
	}
	if unknown >= 0 {
		return nil
	}
	missing = keys.Sized(c.missing, len(c.codes))
	n := 0
	for row, code := range c.codes {
		missing[n] = int32(row)
		group := groups[code]
		n += keys.One(group == 0)
		groups[code] = max(group, 1)
	}
	c.missing = missing
	return missing[:n]
}

// learn takes the groups of the missing rows from the start of groupOf, and then fills all of it.
func (c *codeCache) learn(missing, groupOf []int32) {
	for i, row := range missing {
		c.groups[c.codes[row]] = groupOf[i] + 1
	}
	c.lookup(groupOf)
}
