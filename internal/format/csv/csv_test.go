package csv

import (
	stdcsv "encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/vector"
)

func TestStopsAreMarked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.SampledFrom([]byte("a,\"\n\r\x00\x8a\xac\x0b-")), 2*blockSize, 2*blockSize).Draw(t, "data")
		want := make([]uint64, 2)
		for i, c := range data {
			if strings.IndexByte(",\"\n\r", c) >= 0 {
				want[i/blockSize] |= 1 << (i % blockSize)
			}
		}
		for _, mark := range []func([]uint64, []byte, byte, byte){markStops, markStopsPortable} {
			got := make([]uint64, 2)
			mark(got, data, ',', '"')
			if !slices.Equal(got, want) {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}

// Wherever chunks end, the rows are those that the standard library wrote, on their lines.
func TestChunksHoldWholeRecords(t *testing.T) {
	const width = 3
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.RuneFrom([]rune("ab ,\"\né")), 0, 30, -1)
		var written strings.Builder
		var want []string
		writer := stdcsv.NewWriter(&written)
		for _, row := range rapid.SliceOf(rapid.SliceOfN(value, width, width)).Draw(t, "rows") {
			want = append(want, fmt.Sprintf("%d %q", strings.Count(written.String(), "\n")+1, row))
			if err := writer.WriteAll([][]string{row}); err != nil {
				t.Fatal(err)
			}
		}
		dialect := DialectOf(rapid.SampledFrom([]Syntax{Files, CopyCSV}).Draw(t, "syntax"))
		reader := chunk.NewReader(strings.NewReader(written.String()), rapid.IntRange(1, 200).Draw(t, "size"))
		if got, err := scanAll(reader, dialect, width); err != nil || !slices.Equal(got, want) {
			t.Fatalf("error %v\n got %s\nwant %s", err, got, want)
		}
	})
}

func scanAll(reader *chunk.Reader, dialect Dialect, width int) (rows []string, err error) {
	scanner := NewScanner(dialect, width)
	for {
		c, err := reader.Next(dialect.Cut)
		if err != nil {
			return nil, err
		}
		scanner.Reset(c)
		count, err := scanner.Next(len(c.Data), func(p chunk.Problem) error { return p.Err })
		columns := make([]vector.Vector, width)
		for row := range count {
			values := make([]string, width)
			for i := range columns {
				scanner.Column(i, &columns[i])
				values[i] = vector.At[string](&columns[i], row)
			}
			rows = append(rows, fmt.Sprintf("%d %q", scanner.Line(row), values))
		}
		if err != nil || c.Last {
			return rows, err
		}
		c.Release()
	}
}
