package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// footer is what reading needs of a file's metadata. Only index ever changes.
type footer struct {
	root   *node
	leaves []*node
	groups []groupInfo
	rows   int64
	// size is that of the encoded footer.
	size  int
	index keptIndex
	// kept has the pages that lookups read, under the serial number. It is nil unless the footer is cached.
	kept   *pageCache
	serial int64
	// misnamed says that the schema and the row groups disagree on a column's path.
	misnamed bool
	// ownStart is the encoded footer up to the end of its schema, if this package wrote it.
	ownStart []byte
}

type groupInfo struct {
	firstRow, rows int64
	chunks         []chunkInfo
}

// span is a range of a file's bytes.
type span struct{ offset, length int64 }

func (s span) end() int64 { return s.offset + s.length }

func (s span) within(size int64) bool {
	return s.offset >= 0 && s.length >= 0 && s.offset <= size && s.length <= size-s.offset
}

type chunkInfo struct {
	pages        span
	codec        codec.ID
	uncompressed int64
	encodings    encodingSet
	// dictionarySize is that of the page before the data pages.
	dictionarySize int64
	// ordered says that the writer compared values as SQL does, so its bounds hold.
	ordered  bool
	min, max []byte // PLAIN, or nil if unknown
	nulls    int64  // -1 if unknown
	// cutMin and cutMax say that a bound was shortened.
	cutMin, cutMax bool
	// The optional structures are empty if absent.
	columnIndex, offsetIndex, bloom span
}

// decodeFooter has the library decode the footer, but not build its schema,
// which fails on logical types that it does not know.
func decodeFooter(encoded []byte) (*metadata.FileMetaData, error) {
	meta := &metadata.FileMetaData{}
	meta.FileMetaData = newOf(meta.FileMetaData)
	// Lists are allocated by their stated length, which this limit bounds.
	limits := &thrift.TConfiguration{MaxMessageSize: int32(min(len(encoded)+1, math.MaxInt32))}
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}, limits)
	return meta, meta.Read(context.Background(), protocol)
}

// newOf allocates a type that cannot be named from here.
func newOf[T any](*T) *T { return new(T) }

func parseFooter(encoded []byte, fileSize int64) (parsed *footer, err error) {
	meta, err := decodeFooter(encoded)
	if err != nil {
		return nil, fmt.Errorf("its footer is malformed: %w", err)
	}
	if meta.IsSetEncryptionAlgorithm() {
		return nil, sqlerr.Unsupported("Parquet encryption")
	}
	parsed = &footer{size: len(encoded)}
	if parsed.root, parsed.leaves, err = buildSchema(readElements(meta)); err != nil {
		return nil, err
	}
	markJulian(meta, parsed.leaves)
	for g, group := range meta.RowGroups {
		if group.NumRows < 0 || parsed.rows+group.NumRows < 0 || len(group.Columns) != len(parsed.leaves) {
			return nil, errors.New("a row group does not match the schema")
		}
		info := groupInfo{firstRow: parsed.rows, rows: group.NumRows, chunks: make([]chunkInfo, len(group.Columns))}
		for i, leaf := range parsed.leaves {
			if info.chunks[i], err = readChunk(meta, g, leaf, fileSize); err != nil {
				return nil, err
			}
		}
		parsed.groups = append(parsed.groups, info)
		parsed.rows += group.NumRows
	}
	if meta.GetCreatedBy() == createdBy {
		parsed.ownStart = footerStart(encoded)
	}
	parsed.misnamed = !namesAgree(meta, parsed.root.element)
	parsed.measureBlooms(fileSize - trailerSize - int64(len(encoded)))
	return parsed, nil
}

// measureBlooms ends each filter whose length older writers leave out where the next thing starts.
func (f *footer) measureBlooms(footerOffset int64) {
	var unmeasured []*span
	starts := []int64{footerOffset}
	for _, group := range f.groups {
		for i := range group.chunks {
			c := &group.chunks[i]
			starts = append(starts, c.pages.offset, c.columnIndex.offset, c.offsetIndex.offset, c.bloom.offset)
			if c.bloom.offset > 0 && c.bloom.length == 0 {
				unmeasured = append(unmeasured, &c.bloom)
			}
		}
	}
	if len(unmeasured) > 0 {
		slices.Sort(starts)
	}
	for _, bloom := range unmeasured {
		if next, _ := slices.BinarySearch(starts, bloom.offset+1); next < len(starts) {
			bloom.length = starts[next] - bloom.offset
		}
	}
}

func readChunk(meta *metadata.FileMetaData, group int, leaf *node, fileSize int64) (chunkInfo, error) {
	column := meta.RowGroups[group].Columns[leaf.column]
	m := column.MetaData
	if m == nil || storedType(m.Type) != leaf.stored {
		return chunkInfo{}, fmt.Errorf("column %q does not match the schema", leaf.name)
	}
	if column.GetFilePath() != "" {
		return chunkInfo{}, sqlerr.Unsupported("a Parquet column kept in another file")
	}
	start := m.DataPageOffset
	if dictionary := m.GetDictionaryPageOffset(); dictionary > 0 && (dictionary < start || start == 0) {
		start = dictionary
	}
	optionalSpan := func(offset int64, length int32) span {
		if s := (span{offset, int64(length)}); offset > 0 && s.within(fileSize) {
			return s
		}
		return span{}
	}
	chunk := chunkInfo{
		pages: span{start, m.TotalCompressedSize}, codec: codec.ID(m.Codec), uncompressed: m.TotalUncompressedSize,
		ordered: isOrdered(meta, leaf), nulls: -1, dictionarySize: m.DataPageOffset - start,
		columnIndex: optionalSpan(column.GetColumnIndexOffset(), column.GetColumnIndexLength()),
		offsetIndex: optionalSpan(column.GetOffsetIndexOffset(), column.GetOffsetIndexLength()),
		bloom:       optionalSpan(m.GetBloomFilterOffset(), m.GetBloomFilterLength()),
	}
	if !chunk.pages.within(fileSize) {
		return chunkInfo{}, fmt.Errorf("column %q lies outside the file", leaf.name)
	}
	for _, e := range m.Encodings {
		chunk.encodings |= 1 << min(uint64(e), lastEncoding)
	}
	if stats := m.Statistics; stats != nil {
		if stats.NullCount != nil {
			chunk.nulls = *stats.NullCount
		}
		if chunk.ordered && stats.MinValue != nil && stats.MaxValue != nil {
			chunk.min, chunk.max = stats.MinValue, stats.MaxValue
			chunk.cutMin = !stats.GetIsMinValueExact()
			chunk.cutMax = !stats.GetIsMaxValueExact()
		} else if leaf.sortsAsSigned() && stats.Min != nil && stats.Max != nil {
			chunk.min, chunk.max = stats.Min, stats.Max
		}
	}
	return chunk, nil
}

func isOrdered(meta *metadata.FileMetaData, leaf *node) bool {
	switch {
	case leaf.stored == storedInt96 || leaf.meaning == meansFloat16 || leaf.meaning == meansInterval:
		return false
	case leaf.meaning == meansDecimal && leaf.stored >= storedBytes && strings.HasPrefix(meta.GetCreatedBy(), "parquet-cpp version"):
		return false // These versions compared a decimal's bytes wrongly.
	case leaf.column >= len(meta.ColumnOrders):
		return leaf.sortsAsSigned()
	}
	order := meta.ColumnOrders[leaf.column]
	return order.IsSetTYPE_ORDER() || order.IsSetIEEE_754_TOTAL_ORDER()
}

func readElements(meta *metadata.FileMetaData) []element {
	elements := make([]element, len(meta.FileMetaData.Schema))
	for i, source := range meta.FileMetaData.Schema {
		e := &elements[i]
		*e = element{
			name: source.Name, id: source.GetFieldID(), childCount: int(source.GetNumChildren()),
			isGroup: source.Type == nil || source.GetNumChildren() > 0, occurrence: int(source.GetRepetitionType()),
			stored: storedType(source.GetType()), size: int(source.GetTypeLength()),
		}
		if source.ConvertedType != nil {
			e.annotation = convertedAnnotations[int(*source.ConvertedType)]
			e.precision, e.scale = int(source.GetPrecision()), int(source.GetScale())
		}
		if source.LogicalType != nil {
			readLogicalType(meta, i, &e.annotation)
		}
	}
	return elements
}

// readLogicalType overrides a converted type, unless the logical type is unknown.
func readLogicalType(meta *metadata.FileMetaData, element int, a *annotation) {
	unit := func(millis, nanos bool) int64 {
		switch {
		case millis:
			return 1e3
		case nanos:
			return 1e9
		}
		return 1e6
	}
	switch l := meta.FileMetaData.Schema[element].LogicalType; {
	case l.DECIMAL != nil:
		*a = annotation{meaning: meansDecimal, precision: int(l.DECIMAL.Precision), scale: int(l.DECIMAL.Scale)}
	case l.TIME != nil:
		*a = annotation{meaning: meansTime, perSecond: unit(l.TIME.Unit.MILLIS != nil, l.TIME.Unit.NANOS != nil)}
	case l.TIMESTAMP != nil:
		t := l.TIMESTAMP
		*a = annotation{meaning: meansTimestamp, utc: t.IsAdjustedToUTC, perSecond: unit(t.Unit.MILLIS != nil, t.Unit.NANOS != nil)}
	case l.INTEGER != nil:
		*a = annotation{meaning: meansInteger, bits: int(l.INTEGER.BitWidth), unsigned: !l.INTEGER.IsSigned}
	default:
		for meaning, set := range [...]bool{
			meansText: l.STRING != nil || l.ENUM != nil, meansJSON: l.JSON != nil, meansUUID: l.UUID != nil,
			meansDate: l.DATE != nil, meansFloat16: l.FLOAT16 != nil, meansNull: l.UNKNOWN != nil,
			meansList: l.LIST != nil, meansMap: l.MAP != nil, meansVariant: l.VARIANT != nil,
		} {
			if set {
				*a = annotation{meaning: meaningOfType(meaning)}
			}
		}
	}
}

var convertedAnnotations = map[int]annotation{
	convertedUTF8:            {meaning: meansText},
	convertedEnum:            {meaning: meansText},
	convertedJSON:            {meaning: meansJSON},
	convertedMap:             {meaning: meansMap},
	convertedMapKeyValue:     {meaning: meansMap},
	convertedList:            {meaning: meansList},
	convertedDecimal:         {meaning: meansDecimal},
	convertedDate:            {meaning: meansDate},
	convertedInterval:        {meaning: meansInterval},
	convertedTimeMillis:      {meaning: meansTime, perSecond: 1e3},
	convertedTimeMicros:      {meaning: meansTime, perSecond: 1e6},
	convertedTimestampMillis: {meaning: meansTimestamp, perSecond: 1e3, utc: true},
	convertedTimestampMicros: {meaning: meansTimestamp, perSecond: 1e6, utc: true},
	convertedUint8:           {meaning: meansInteger, bits: 8, unsigned: true},
	convertedUint16:          {meaning: meansInteger, bits: 16, unsigned: true},
	convertedUint32:          {meaning: meansInteger, bits: 32, unsigned: true},
	convertedUint64:          {meaning: meansInteger, bits: 64, unsigned: true},
	convertedInt8:            {meaning: meansInteger, bits: 8},
	convertedInt16:           {meaning: meansInteger, bits: 16},
}
