package json

import (
	"strings"

	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// maxColumns bounds the keys of a file's objects.
	maxColumns = 10_000
	// A nested value with more keys or levels than these stays JSON.
	maxStructFields = 500
	maxNesting      = 32
)

type kinds uint8

const (
	boolKind kinds = 1 << iota
	numberKind
	stringKind
	// nonFiniteKind is a string that stands for a number that JSON lacks.
	nonFiniteKind
	objectKind
	arrayKind
	// irregularKind is a value that no struct or list can hold.
	irregularKind
)

// Shape is what is known of a value from those seen so far.
type Shape struct {
	// hasBlank says that some string has no text.
	hasBlank       bool
	given          cell.Conventions
	kinds          kinds
	numbers, dates cell.Profile
	keys           keyIndex
	members        []*Shape
	element        *Shape
	// objects counts those seen, and lastIn is that count in the parent when
	// this member last appeared.
	objects, lastIn int
	// pairs is room for the members of one object.
	pairs []jsontext.Pair
}

// NewShape returns the shape of no value yet.
func NewShape(given cell.Conventions) *Shape {
	return &Shape{given: given, numbers: cell.NewProfileOf(vector.Float64Type, cell.Conventions{DecimalMark: '.'}), dates: cell.NewDateProfile(given)}
}

// ObserveChunk takes in a chunk's objects, and returns how many there were.
func (s *Shape) ObserveChunk(framing Framing, c *chunk.Chunk, reject chunk.Reject) (rows int, err error) {
	walk := objects{framing: framing}
	for walk.reset(c); ; rows++ {
		offset, found, err := walk.next(reject)
		if !found {
			return rows, err
		}
		if problem := s.observeObject(walk.Members, 0, maxColumns); problem != nil {
			if err := reject(chunk.Problem{Line: walk.lines.Line(offset), Err: problem}); err != nil {
				return rows, err
			}
		}
	}
}

func (s *Shape) observe(doc string, depth int) {
	switch {
	case doc == "null", s.kinds&irregularKind != 0:
	case doc == "true", doc == "false":
		s.kinds |= boolKind
	case doc == `"NaN"`, doc == `"Infinity"`, doc == `"-Infinity"`:
		s.kinds |= nonFiniteKind
		s.numbers.Observe(jsontext.Unquote(doc))
	case jsontext.IsString(doc):
		s.kinds |= stringKind
		if !s.dates.Settled() {
			text := jsontext.Unquote(doc)
			s.hasBlank = s.hasBlank || strings.TrimSpace(text) == ""
			s.dates.Observe(text)
		}
	case jsontext.IsScalar(doc):
		s.kinds |= numberKind
		s.numbers.Observe(doc)
	case depth == maxNesting:
		s.kinds |= irregularKind
	case jsontext.IsArray(doc):
		s.kinds |= arrayKind
		for element := range jsontext.Elements(doc) {
			s.elementShape().observe(element, depth+1)
		}
	default:
		s.pairs = s.pairs[:0]
		for key, value := range jsontext.Members(doc) {
			s.pairs = append(s.pairs, jsontext.Pair{Key: key, Value: value})
		}
		s.kinds |= objectKind
		if s.observeObject(s.pairs, depth, maxStructFields) != nil {
			s.kinds |= irregularKind
		}
	}
}

func (s *Shape) observeObject(pairs []jsontext.Pair, depth, maxKeys int) error {
	s.objects++
	next := 0
	for _, pair := range pairs {
		key := pair.Key
		index, found := s.keys.find(key, next)
		if !found && len(s.members) >= maxKeys {
			return sqlerr.New(sqlerr.TooManyColumns, "the objects have more than %d different keys", maxKeys)
		} else if !found {
			index = s.addMember(key)
		}
		member := s.members[index]
		if member.lastIn == s.objects {
			return repeatedKey(key)
		}
		member.lastIn, next = s.objects, index+1
		member.observe(pair.Value, depth+1)
	}
	return nil
}

func (s *Shape) addMember(key string) int {
	s.members = append(s.members, NewShape(s.given))
	return s.keys.add(key)
}

func (s *Shape) elementShape() *Shape {
	if s.element == nil {
		s.element = NewShape(s.given)
	}
	return s.element
}

// Merge takes in what another shape has seen. Its new keys come last.
func (s *Shape) Merge(other *Shape) {
	s.kinds |= other.kinds
	s.hasBlank = s.hasBlank || other.hasBlank
	s.numbers.Merge(&other.numbers)
	s.dates.Merge(&other.dates)
	if other.element != nil {
		s.elementShape().Merge(other.element)
	}
	for i, member := range other.members {
		index, found := s.keys.find(other.keys.names[i], i)
		if !found {
			index = s.addMember(other.keys.names[i])
		}
		s.members[index].Merge(member)
	}
}

// Keys lists the keys of the objects seen, in the order of their first appearance.
func (s *Shape) Keys() []string { return s.keys.names }

// Decide returns the format that holds every value of a key, and perhaps a
// notice of why it is text.
func (s *Shape) Decide(key string) (cell.Format, *sqlerr.Error) {
	index, found := s.keys.find(key, 0)
	if !found {
		return cell.Format{Type: vector.StringType, Conventions: s.given, JSON: true}, nil
	}
	format, notice := s.members[index].format(key)
	format.JSON = true
	return format, notice
}

func (s *Shape) format(name string) (cell.Format, *sqlerr.Error) {
	t := vector.JSONType
	switch {
	case s.kinds == boolKind:
		t = vector.BoolType
	case s.kinds&^nonFiniteKind == numberKind:
		return s.numbers.Decide(name, cell.Evidence{})
	case s.kinds == stringKind:
		format, notice := s.dates.Decide(name, cell.Evidence{})
		if s.hasBlank {
			// As a date, it could not be told from null.
			format.Type = vector.StringType
		}
		return format, notice
	case s.kinds < objectKind:
		t = vector.StringType
	case s.kinds == arrayKind:
		t = vector.ListOf(s.elementShape().nestedType())
	case s.kinds == objectKind && s.fitsStruct():
		fields := make([]vector.Field, len(s.members))
		for i, member := range s.members {
			fields[i] = vector.Field{Name: s.keys.names[i], Type: member.nestedType()}
		}
		t = vector.StructOf(fields...)
	}
	return cell.Format{Type: t, Conventions: s.given}, nil
}

func (s *Shape) fitsStruct() bool {
	_, unnamed := s.keys.indexes[""]
	return len(s.members) > 0 && len(s.members) <= maxStructFields && !unnamed
}

// nestedType is a type that PostgreSQL's input functions read the values as.
func (s *Shape) nestedType() *vector.Type {
	if s.kinds == stringKind && !s.dates.IsPlainDates() {
		return vector.StringType
	}
	format, _ := s.format("")
	return format.Type
}
