package action

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/delta/internal/scalar"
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
		b = jsontext.AppendKey(b, name)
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

// FormatPartitionValue spells a column's value as the log holds it, unless it would be read as another.
func FormatPartitionValue(column string, value vector.Value) (string, error) {
	if value.Null {
		return "", nil
	}
	switch text, ok := scalar.Format(value); {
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
	value, ok := scalar.Parse(column.Type, text)
	if !ok {
		return value, sqlerr.New(sqlerr.DataCorrupted, "partition value %q of column %q is not a valid %s", text, column.Name, column.Type)
	}
	if column.Type.Kind == vector.TimestampTZ && scalar.LacksZone(text) {
		value.Int = scalar.InZone(value.Int, zone)
	}
	return value, nil
}
