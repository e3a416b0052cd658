package delta

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// PartitionValues maps physical column names to values in the log's spelling. "" is NULL.
type PartitionValues map[string]string

// MarshalJSON writes NULL as null. Equal partitions give equal text.
func (p PartitionValues) MarshalJSON() ([]byte, error) { return []byte(p.Key()), nil }

// Key is the same for files that spell their partition alike.
func (p PartitionValues) Key() string {
	b := []byte{'{'}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		b = appendJSONKey(b, name)
		if p[name] == "" {
			b = append(b, "null"...)
		} else {
			b = jsontext.AppendQuoted(b, p[name])
		}
	}
	return string(append(b, '}'))
}

// Lookup returns the value under a physical name. The exact spelling wins over one in another case.
func (p PartitionValues) Lookup(name string) (string, bool) {
	if value, ok := p[name]; ok {
		return value, true
	}
	for key, value := range p {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get is Lookup with NULL for a missing value.
func (p PartitionValues) Get(name string) string {
	value, _ := p.Lookup(name)
	return value
}

// PartitionValues spells one value for each partition column.
func (s *Snapshot) PartitionValues(values []vector.Value) (PartitionValues, error) {
	spelled := make(PartitionValues, len(values))
	for i, column := range s.PartitionColumns {
		text, err := FormatPartitionValue(column.Name, values[i])
		if err != nil {
			return nil, err
		}
		spelled[s.Mapping.PhysicalName(column)] = text
	}
	return spelled, nil
}

// PartitionOf parses a file's value for each partition column.
func (s *Snapshot) PartitionOf(spelled PartitionValues) ([]vector.Value, error) {
	values := make([]vector.Value, len(s.PartitionColumns))
	for i, column := range s.PartitionColumns {
		var err error
		if values[i], err = ParsePartitionValue(column.Column(), spelled.Get(s.Mapping.PhysicalName(column)), s.Zone()); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// FormatPartitionValue spells a column's value as the log holds it, unless it would be read as another.
func FormatPartitionValue(column string, value vector.Value) (string, error) {
	if value.Null {
		return "", nil
	}
	switch text, ok := formatValue(value); {
	case !ok:
		return "", sqlerr.New(sqlerr.DatetimeFieldOverflow, "a value of partition column %q must lie in the years 1 to 9999", column)
	case !utf8.ValidString(text):
		return "", sqlerr.New(sqlerr.CharacterNotInRepertoire, "a binary value of partition column %q must be valid UTF-8", column)
	case text == "":
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "partition column %q cannot hold an empty string", column).
			WithDetail("Delta reads an empty partition value as NULL.").
			WithHint("Write NULL, as with NULLIF(value, ''), or another value.")
	default:
		return text, nil
	}
}

// ParsePartitionValue reads a value as the log holds it. The zone is that of a timestamptz that names none.
func ParsePartitionValue(column vector.Field, text string, zone *time.Location) (vector.Value, error) {
	if text == "" {
		return vector.NullValue(column.Type), nil
	}
	value, ok := parseValue(column.Type, text)
	if !ok {
		return value, corrupt("partition value %q of column %q is not a valid %s", text, column.Name, column.Type)
	}
	if column.Type.Kind == vector.TimestampTZ && lacksZone(text) {
		value.Int = inZone(value.Int, zone)
	}
	return value, nil
}

// Partition is the files that have the same partition values, however the log spells them.
// Files whose values depend on the reader's time zone are apart from those whose values do not.
type Partition struct {
	Values []vector.Value
	// Files are positions in the snapshot's list.
	Files []int
}

// Partitions groups the files, in order of value. A table that is not partitioned has at most one group.
func (s *Snapshot) Partitions() ([]Partition, error) {
	columns := &vector.Batch{Rows: s.Files.Len()}
	for _, f := range s.PartitionColumns {
		column, err := s.Files.Partition(f.Name, s.Zone())
		if err != nil {
			return nil, err
		}
		columns.Columns = append(columns.Columns, column)
	}
	zoneless := make([]string, s.Files.Len())
	for i, file := range s.Files.Adds {
		if values := s.ZonelessValues(file); values != nil {
			zoneless[i] = values.Key()
		}
	}
	compare := func(a, b int) int {
		for _, column := range columns.Columns {
			if order := vector.CompareRows(column, a, column, b); order != 0 {
				return order
			}
		}
		return strings.Compare(zoneless[a], zoneless[b])
	}
	files := indexes(0, s.Files.Len())
	slices.SortFunc(files, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	var partitions []Partition
	for i, file := range files {
		if i == 0 || compare(files[i-1], file) != 0 {
			partitions = append(partitions, Partition{Values: columns.Row(file)})
		}
		last := &partitions[len(partitions)-1]
		last.Files = append(last.Files, file)
	}
	return partitions, nil
}
