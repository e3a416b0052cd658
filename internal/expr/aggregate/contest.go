package aggregate

import (
	"cmp"
	"strings"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// contest compares rows on offer with those of picks, by one sort key.
type contest struct {
	key           keys.Order
	offered, kept *vector.Vector
	lacksNulls    bool
	// One of these has the values, if they compare as they are stored.
	texts    sides[string]
	integers sides[int64]
}

type sides[T string | int64] struct{ offered, kept []T }

func sidesOf[T string | int64](c *contest) sides[T] {
	return sides[T]{vector.Values[T](c.offered), vector.Values[T](c.kept)}
}

func (s *sides[T]) held(row int32) T {
	if row < 0 {
		return s.offered[^row]
	}
	return s.kept[row-1]
}

// start prepares for a batch. If the key is required, no row that is NULL in it takes part.
func (c *contest) start(key keys.Order, offered, kept *vector.Batch, isRequired bool) {
	*c = contest{key: key, offered: offered.Columns[key.Column], kept: kept.Columns[key.Column]}
	c.lacksNulls = isRequired || c.offered.Nulls == nil && c.kept.Nulls == nil
	switch t := c.offered.Type; {
	case !c.lacksNulls, c.offered.Form != vector.Flat:
	case t.Physical() == vector.PhysicalInt64:
		c.integers = sidesOf[int64](c)
	case t.Physical() == vector.PhysicalString && !t.HasTextKey():
		c.texts = sidesOf[string](c)
	}
}

// compare is negative if a row on offer sorts before the row of a pick.
func (c *contest) compare(row, held int32) (sign int) {
	switch {
	case c.texts.offered != nil:
		sign = strings.Compare(c.texts.offered[row], c.texts.held(held))
	case c.integers.offered != nil:
		sign = cmp.Compare(c.integers.offered[row], c.integers.held(held))
	case held < 0:
		return c.key.Compare(c.offered, int(row), c.offered, int(^held))
	default:
		return c.key.Compare(c.offered, int(row), c.kept, int(held-1))
	}
	if c.key.Descending {
		return -sign
	}
	return sign
}
