package parquet

import (
	"encoding/binary"

	"github.com/deltasql/deltasql/internal/format/parquet/encoding"
)

const stringsPerMark = 128

// stringMarks lets a lookup go to one of a page's PLAIN strings without passing all before it.
type stringMarks struct {
	plain []byte
	// offsets has that of every stringsPerMark-th string.
	offsets []int32
}

func (p *keptPage) stringsIn(plain []byte) *stringMarks {
	if marks := p.strings.Load(); marks != nil {
		return marks
	}
	marks := &stringMarks{plain: plain}
	for rest, ok := plain, true; ok; rest, ok = skipStrings(rest, stringsPerMark) {
		marks.offsets = append(marks.offsets, int32(len(plain)-len(rest)))
	}
	p.strings.Store(marks)
	return marks
}

// from returns the page from one of its strings on.
func (m *stringMarks) from(index int) ([]byte, error) {
	if mark := index / stringsPerMark; mark < len(m.offsets) {
		if rest, ok := skipStrings(m.plain[m.offsets[mark]:], index%stringsPerMark); ok {
			return rest, nil
		}
	}
	return nil, encoding.ErrTruncated
}

func skipStrings(plain []byte, n int) (rest []byte, ok bool) {
	const lengthSize = 4
	for range n {
		if len(plain) < lengthSize {
			return nil, false
		}
		size := lengthSize + int64(binary.LittleEndian.Uint32(plain))
		if size > int64(len(plain)) {
			return nil, false
		}
		plain = plain[size:]
	}
	return plain, true
}
