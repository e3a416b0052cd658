package parquet

import "github.com/deltasql/deltasql/internal/vector"

// vector returns the last run with a row for each slot, as a dictionary if it can.
func (l *leafReader) vector() (*vector.Vector, error) {
	if l.isRaw {
		values, err := l.converter.run(l.steps, &l.raw, l.t)
		if err != nil || !l.hasNulls(values.Len()) {
			return values, err
		}
		l.codes = vector.Identity(l.codes, values.Len())
		l.out.Gather(values, l.spreadCodes())
		l.out.Nulls = l.nulls
		return &l.out, nil
	}
	if len(l.codes) == 0 {
		l.out.Reset(l.t, 0)
		l.out.AppendNulls(l.countSlots(l.slots))
		return &l.out, nil
	}
	codes := l.codes
	nulls := []bool(nil)
	if l.hasNulls(len(codes)) {
		codes = l.spreadCodes()
		nulls = l.nulls
	}
	l.out.ResetDictionary(l.dictionary, len(codes))
	l.out.Codes, l.out.Nulls = codes, nulls
	return &l.out, nil
}

func (l *leafReader) hasNulls(values int) bool { return values < l.countSlots(l.slots) }

// spreadCodes returns a code for each slot, a valid one even where it sets the flag in nulls.
func (l *leafReader) spreadCodes() []int32 {
	const room = 8
	codes := append(l.codes, make([]int32, room)...)
	spread, nulls := resize(l.spread, l.entries+room), resize(l.nulls, l.entries+room)
	slots := l.entries
	if l.isOptionalColumn {
		l.presence.Spread(spread, codes, nulls)
	} else {
		values := 0
		slots = 0
		for _, level := range l.definitions {
			spread[slots] = codes[values]
			nulls[slots] = level != l.node.definition
			slots += oneIf(level >= l.slots.definition)
			values += oneIf(level == l.node.definition)
		}
	}
	l.codes = codes[:len(l.codes)]
	l.spread = spread[:slots]
	l.nulls = nulls[:slots]
	return l.spread
}
