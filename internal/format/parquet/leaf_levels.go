package parquet

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/internal/vector"
)

// levelWindow is how many repetition levels are decoded ahead, in search of a row's end.
const levelWindow = 2048

// decodeRepeated reads up to the entry that starts the row after the last.
func (l *leafReader) decodeRepeated(ctx context.Context, rows int) error {
	l.rowStarts = resize(l.rowStarts, rows+1)
	started := 0
	for started <= rows {
		if l.page.left == 0 {
			l.gauge.endPage()
		}
		if err := l.checkRun(started, rows); err != nil {
			return err
		}
		if l.page.left == 0 {
			// Only in a chunk without an offset index may a row go on in the next page.
			if started == rows && (l.locations != nil || l.source.left() == 0) {
				break
			}
			if err := l.nextPage(ctx); err != nil {
				return err
			}
			continue
		}
		if len(l.ahead) == 0 {
			l.aheadBuffer = resize(l.aheadBuffer, min(l.page.left, levelWindow))
			l.ahead = l.aheadBuffer
			if err := l.page.repetitions.Read(l.ahead); err != nil {
				return err
			}
		}
		if started == 0 && l.ahead[0] != 0 {
			return errors.New("a row starts in the middle of a list")
		}
		n, found := findStarts(l.rowStarts[started:], l.ahead, int32(l.entries))
		started += found
		if l.node.repetition > 1 {
			l.repetitions = append(l.repetitions, l.ahead[:n]...)
		}
		l.ahead = l.ahead[n:]
		if err := l.decodeEntries(n); err != nil {
			return err
		}
	}
	l.rowStarts[rows] = int32(l.entries)
	l.leafSlots = countAtLeast(l.definitions, l.slots.definition)
	return nil
}

// findStarts notes the entries that start rows, numbered from first, and stops before the one that fills starts.
func findStarts(starts, repetitions []int32, first int32) (entries, found int) {
	for entry, level := range repetitions {
		starts[found] = first + int32(entry)
		found += oneIf(level == 0)
		if found == len(starts) {
			return entry, found
		}
	}
	return len(repetitions), found
}

// countAtLeast takes two levels at a time: adding to each half of a word carries into its top bit.
func countAtLeast(levels []int32, least int32) int {
	const halves = 1<<32 | 1
	bias := uint64(1<<31-int64(least)) * halves
	var counts uint64
	for ; len(levels) >= 4; levels = levels[4:] {
		a := uint64(uint32(levels[0])) | uint64(uint32(levels[1]))<<32
		b := uint64(uint32(levels[2])) | uint64(uint32(levels[3]))<<32
		counts += (a+bias)>>31&halves + (b+bias)>>31&halves
	}
	count := int(counts>>32) + int(uint32(counts))
	for _, level := range levels {
		count += oneIf(level >= least)
	}
	return count
}

// startsSlot reports whether an entry is a row of a vector above the leaf. Outside the
// only list above a leaf, rowStarts tell that instead.
func (l *leafReader) startsSlot(entry int, slots levels) bool {
	return l.definitions[entry] >= slots.definition && (slots.repetition == l.node.repetition || l.repetitions[entry] <= slots.repetition)
}

func (l *leafReader) countSlots(slots levels) int {
	switch {
	case l.node.repetition == 0:
		return l.entries
	case slots.repetition == 0:
		return len(l.rowStarts) - 1
	case slots == l.slots && slots.repetition == l.node.repetition:
		return l.leafSlots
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
	if defined == b.slots.definition || countAtLeast(l.definitions, defined) == l.entriesWithin(b.slots) {
		return
	}
	nulls := out.WritableNulls()
	if l.node.repetition > 0 && b.slots.repetition == 0 {
		for row := range nulls {
			nulls[row] = l.definitions[l.rowStarts[row]] < defined
		}
		return
	}
	slot := 0
	for entry, level := range l.definitions {
		if l.startsSlot(entry, b.slots) {
			nulls[slot] = level < defined
			slot++
		}
	}
}

// entriesWithin counts the entries that start a slot or lie inside one.
func (l *leafReader) entriesWithin(slots levels) int {
	if slots.definition == 0 {
		return len(l.definitions)
	}
	return countAtLeast(l.definitions, slots.definition)
}

// measureLists sets the spans of a list or map above the leaf, and returns their total length.
func (l *leafReader) measureLists(spans []vector.Span, b *binding) int {
	entries := b.node.entries()
	if l.node.repetition == 1 {
		return l.measureRows(spans, entries.definition)
	}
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

// measureRows is measureLists for the only list above a leaf. Each entry of a row is an
// element, but for the one that stands for an empty or NULL list.
func (l *leafReader) measureRows(spans []vector.Span, elementLevel int32) int {
	starts, definitions := l.rowStarts[:len(spans)+1], l.definitions
	total := int32(0)
	for row := range spans {
		length := starts[row+1] - starts[row] - int32(oneIf(definitions[starts[row]] < elementLevel))
		spans[row] = vector.Span{Offset: total, Length: length}
		total += length
	}
	return int(total)
}
