package parquet

import (
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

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

// startsSlot reports whether an entry is a row of a vector above the leaf.
func (l *leafReader) startsSlot(entry int, slots levels) bool {
	return l.definitions[entry] >= slots.definition && (l.node.repetition == 0 || l.repetitions[entry] <= slots.repetition)
}

func (l *leafReader) countSlots(slots levels) int {
	if l.node.repetition == 0 {
		return l.entries
	}
	count := 0
	for entry := range l.definitions {
		count += oneIf(l.startsSlot(entry, slots))
	}
	return count
}

// markNulls sets the NULL flags of a struct, list or map above the leaf.
func (l *leafReader) markNulls(out *vector.Vector, b *binding) {
	defined := b.node.definition
	if !slices.ContainsFunc(l.definitions, func(level int32) bool { return level < defined && level >= b.slots.definition }) {
		return
	}
	nulls := out.WritableNulls()
	slot := 0
	for entry, level := range l.definitions {
		if l.startsSlot(entry, b.slots) {
			nulls[slot] = level < defined
			slot++
		}
	}
}

// measureLists sets the spans of a list or map above the leaf, and returns their total length.
func (l *leafReader) measureLists(spans []vector.Span, b *binding) int {
	entries := b.node.entries()
	slot := -1
	total := int32(0)
	for entry := range l.definitions {
		if l.startsSlot(entry, b.slots) {
			slot++
			spans[slot] = vector.Span{Offset: total}
		}
		if slot >= 0 && l.startsSlot(entry, entries) {
			spans[slot].Length++
			total++
		}
	}
	return int(total)
}
