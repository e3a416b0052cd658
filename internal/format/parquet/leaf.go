package parquet

import (
	"context"
	"unsafe"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
	"github.com/deltasql/deltasql/internal/format/parquet/encoding"
	"github.com/deltasql/deltasql/internal/vector"
)

// leafReader decodes one chunk, moving only forward.
type leafReader struct {
	*binding
	decompressor *codec.Decompressor
	source       pageSource
	locations    []pageLocation
	buffers      buffers
	page         page
	gauge        gauge
	// row is the next row to decode.
	row int64
	// seeking says that the values which are decoded will not be looked at.
	seeking bool
	// ahead are the page's repetition levels that are decoded but not consumed.
	ahead, aheadBuffer []int32

	dictionary, rawDictionary *vector.Vector
	dictionaryStore           *dictionaryStore

	// What follows describes the last run of rows.
	entries   int
	inOnePage bool
	// An optional column has presence in place of definitions, which is also empty if every entry is a value.
	presence    encoding.Presence
	definitions []int32
	// Inside a list, rowStarts has the first entry of each row and then their count, and leafSlots
	// counts the entries that are elements. Repetitions are kept only inside several lists.
	rowStarts, repetitions []int32
	leafSlots              int
	// The values that are not NULL are codes until a PLAIN page makes them raw.
	codes []int32
	isRaw bool
	raw   vector.Vector

	converter converter
	spread    []int32
	nulls     []bool
	out       vector.Vector
}

func (l *leafReader) start(group *RowGroup, index int, decompressor *codec.Decompressor) {
	most := l.gauge.most * oneIf(l.binding == group.projection.leaves[index])
	l.binding = group.projection.leaves[index]
	l.decompressor = decompressor
	l.locations = group.pagesOf(index)
	l.source.start(group, group.chunk(l.binding))
	l.page = page{}
	l.gauge = gauge{most: most}
	l.row = 0
	l.ahead = nil
	l.dictionary = nil
}

// seek passes over rows, without decompressing the pages that it can count or jump over.
func (l *leafReader) seek(ctx context.Context, row int64) error {
	if err := l.jump(ctx, row); err != nil || l.row >= row {
		return err
	}
	l.seeking = true
	defer func() { l.seeking = false }()
	for l.row < row {
		var err error
		if l.node.repetition > 0 || int64(l.page.left) > row-l.row {
			err = l.decode(ctx, int(min(row-l.row, vector.DefaultBatchRows)))
		} else {
			err = l.skipPage(ctx, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// jump uses the offset index to go to the start of a later page that holds the row.
func (l *leafReader) jump(ctx context.Context, row int64) error {
	if l.locations == nil || l.row == row {
		return nil
	}
	target := l.locations[pageOfRow(l.locations, row)]
	if target.firstRow <= l.row {
		return nil
	}
	if l.source.position < l.locations[0].offset {
		h, err := l.source.header(ctx)
		if err == nil && h.kind == dictionaryPage {
			err = l.loadDictionary(ctx, &h)
		}
		if err != nil {
			return err
		}
	}
	l.source.position = target.offset
	l.row = target.firstRow
	l.page.left = 0
	l.ahead = nil
	return nil
}

// skipPage drops the rest of the page, and the next one too if it ends before the row.
func (l *leafReader) skipPage(ctx context.Context, row int64) error {
	l.row += int64(l.page.left)
	l.page.left = 0
	if l.row == row {
		return nil
	}
	h, err := l.nextDataHeader(ctx)
	if err != nil {
		return err
	}
	if int64(h.values) > row-l.row {
		return l.loadPage(ctx, &h)
	}
	l.source.skipBody(&h)
	l.row += int64(h.values)
	return nil
}

func (l *leafReader) nextPage(ctx context.Context) error {
	h, err := l.nextDataHeader(ctx)
	if err != nil {
		return err
	}
	return l.loadPage(ctx, &h)
}

// decode reads the levels and values of the next rows.
func (l *leafReader) decode(ctx context.Context, rows int) (err error) {
	l.startRun()
	l.row += int64(rows)
	l.presence.Reset(rows)
	if l.node.repetition > 0 {
		err = l.decodeRepeated(ctx, rows)
	} else {
		err = l.decodeFlat(ctx, rows)
	}
	if err == nil {
		l.learn(rows)
	}
	return err
}

// startRun gives up the values that were decoded last.
func (l *leafReader) startRun() {
	l.buffers.recycle()
	l.gauge.startRun()
	l.entries, l.isRaw, l.inOnePage = 0, false, false
	l.definitions = l.definitions[:0]
	l.repetitions = l.repetitions[:0]
	l.codes = l.codes[:0]
}

func (l *leafReader) decodeFlat(ctx context.Context, rows int) error {
	for l.entries < rows {
		var err error
		if l.page.left == 0 {
			l.gauge.endPage()
			if err = l.checkRun(l.entries, rows); err == nil {
				err = l.nextPage(ctx)
			}
		} else {
			l.inOnePage = l.entries == 0 && rows <= l.page.left
			err = l.decodeEntries(min(rows-l.entries, l.page.left))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeEntries reads n definition levels from the page, and the values among them.
func (l *leafReader) decodeEntries(n int) error {
	before, highest := l.entries, l.node.definition
	l.entries += n
	l.page.left -= n
	if l.isOptionalColumn {
		values, err := l.presence.Read(&l.page.definitions, n)
		if err != nil {
			return err
		}
		return l.decodeValues(values)
	}
	if n == 0 || highest == 0 || len(l.definitions) == 0 && l.node.repetition == 0 && l.page.definitions.SkipRepeats(highest, n) {
		return l.decodeValues(n)
	}
	known := len(l.definitions)
	l.definitions = resize(l.definitions, l.entries)
	encoding.Fill(l.definitions[known:before], highest)
	if err := l.page.definitions.Read(l.definitions[before:]); err != nil {
		return err
	}
	return l.decodeValues(countAtLeast(l.definitions[before:], highest))
}

func (l *leafReader) decodeValues(n int) (err error) {
	if n == 0 {
		return nil
	}
	if !l.page.coded {
		l.page.passed += n
		if l.seeking && l.page.strings != nil {
			l.page.plain, err = l.page.strings.from(l.page.passed)
			return err
		}
		if l.inOnePage && l.viewNumbers(n) {
			return nil
		}
		l.expandCodes()
		l.page.plain, err = l.appendPlain(&l.raw, l.page.plain, n)
		return err
	}
	at := len(l.codes)
	l.codes = resize(l.codes, at+n)
	if err = l.page.codes.Read(l.codes[at:]); err == nil && l.isRaw {
		l.expandCodes()
	}
	return err
}

// viewNumbers spares copying n PLAIN numbers, which lie in the page as they do in a vector.
func (l *leafReader) viewNumbers(n int) bool {
	size := l.node.plainSize()
	first := unsafe.Pointer(unsafe.SliceData(l.page.plain))
	switch t := rawTypes[l.node.stored]; {
	case !t.IsNumeric() || n*size > len(l.page.plain):
		return false
	case size == 4:
		vector.View(&l.raw, t, unsafe.Slice((*int32)(first), n))
	default:
		vector.View(&l.raw, t, unsafe.Slice((*int64)(first), n))
	}
	l.isRaw, l.page.plain = true, l.page.plain[n*size:]
	return true
}

// expandCodes moves the run from codes to raw values, where a chunk gives up its dictionary.
func (l *leafReader) expandCodes() {
	if !l.isRaw {
		l.isRaw = true
		l.raw.Reset(rawTypes[l.node.stored], 0)
	}
	switch {
	case len(l.codes) == 0:
	case l.raw.Type.Physical() == vector.PhysicalString:
		// The dictionary outlasts the run, and copies of one long entry could be far larger than it.
		at := l.raw.Len()
		l.raw.Resize(at + len(l.codes))
		values, entries := vector.Values[string](&l.raw)[at:], vector.Values[string](l.rawDictionary)
		for i, code := range l.codes {
			values[i] = entries[code]
		}
	default:
		l.raw.AppendSelected(l.rawDictionary, l.codes)
	}
	l.codes = l.codes[:0]
}
