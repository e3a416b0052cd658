package json

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr/jsontext"
	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// keyIndex finds keys ignoring case.
type keyIndex struct {
	names  []string
	folded map[string]int
}

// find tries a guess first, since objects mostly list their keys in one order.
func (k *keyIndex) find(key string, guess int) (index int, found bool) {
	if guess < len(k.names) && k.names[guess] == key {
		return guess, true
	}
	index, found = k.folded[strings.ToLower(key)]
	return index, found
}

func (k *keyIndex) add(key string) int {
	if k.folded == nil {
		k.folded = map[string]int{}
	}
	key = strings.Clone(key)
	k.folded[strings.ToLower(key)] = len(k.names)
	k.names = append(k.names, key)
	return len(k.names) - 1
}

// Scanner reads the objects of chunks as rows, a batch at a time, for one worker.
type Scanner struct {
	objects
	fields          []vector.Field
	keys            keyIndex
	ignoreOtherKeys bool
	// values holds each row's JSON for each field, or "" for a missing key.
	values []string
	starts []int
}

// NewScanner returns a scanner of the keys that fields name.
func NewScanner(framing Framing, fields []vector.Field, ignoreOtherKeys bool) *Scanner {
	s := &Scanner{objects: objects{framing: framing}, fields: fields, ignoreOtherKeys: ignoreOtherKeys}
	for _, f := range fields {
		s.keys.add(f.Name)
	}
	return s
}

// Reset starts on a chunk.
func (s *Scanner) Reset(c *chunk.Chunk) { s.reset(c) }

// Next reads up to limit rows and returns how many; 0 at the chunk's end.
func (s *Scanner) Next(limit int, reject chunk.Reject) (int, error) {
	s.values, s.starts = s.values[:0], s.starts[:0]
	for len(s.starts) < limit {
		offset, found, err := s.next(reject)
		if !found {
			return len(s.starts), err
		}
		first := len(s.values)
		s.values = append(s.values, make([]string, len(s.fields))...)
		if problem := s.spread(s.values[first:]); problem == nil {
			s.starts = append(s.starts, offset)
		} else if err := reject(chunk.Problem{Line: s.lines.Line(offset), Err: problem}); err != nil {
			return 0, err
		} else {
			s.values = s.values[:first]
		}
	}
	return len(s.starts), nil
}

func (s *Scanner) spread(row []string) error {
	next := 0
	for _, member := range s.members {
		key, value := member.Key, member.Value
		index, found := s.keys.find(key, next)
		switch {
		case !found && s.ignoreOtherKeys:
			continue
		case !found:
			return sqlerr.New(sqlerr.UndefinedColumn, "the key %.60q matches no column", key).
				WithHint("IGNORE_EXTRA_COLUMNS passes over such keys.")
		case row[index] != "":
			return repeatedKey(key)
		case s.hasEscapes && strings.Contains(value, `\u0000`) && strings.Contains(strings.ReplaceAll(value, `\\`, ""), `\u0000`):
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `the value of %.60q holds \u0000, which text cannot`, key)
		}
		row[index], next = value, index+1
	}
	return nil
}

// Column makes cells the text of one column of the batch: JSON for a nested or
// json column, and otherwise without quotes. NULL rows are empty.
func (s *Scanner) Column(index int, cells *vector.Vector) {
	cells.Reset(vector.StringType, len(s.starts))
	texts, t := vector.Values[string](cells), s.fields[index].Type
	keepsJSON := t.IsNested() || t.Kind == vector.JSON
	for row := range texts {
		switch value := s.values[row*len(s.fields)+index]; {
		case value == "", value == "null":
			texts[row] = ""
			cells.SetNull(row)
		case keepsJSON:
			texts[row] = value
		default:
			texts[row] = jsontext.Unquote(value)
		}
	}
}

// Line returns the line on which a row of the batch begins.
func (s *Scanner) Line(row int) int64 { return s.lines.Line(s.starts[row]) }
