// Package acl holds access control lists, with PostgreSQL's meaning and notation. It knows
// neither objects nor memberships, and is not a supported API.
package acl

import (
	"iter"
	"math/bits"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Set is some privileges.
type Set uint32

// The privileges, in the order in which PostgreSQL spells them.
const (
	Insert Set = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Execute
	Usage
	Create
	Temporary
	Connect
	Read
	Write
	// Own and Drop are never granted. An object's owner has both, and the owner of its schema has Drop.
	Own
	Drop

	// Any is for what asks only that the user has something to do with an object.
	Any = Drop<<1 - 1
	// OnColumns are those that a column can have.
	OnColumns = Insert | Select | Update | References
)

const letters = "arwdDxtXUCTcRW"

var names = [len(letters)]string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT", "READ", "WRITE",
}

// Named returns the privilege of a name in any case, or 0.
func Named(name string) Set {
	if strings.EqualFold(name, "temp") {
		return Temporary
	}
	for i, known := range names {
		if strings.EqualFold(name, known) {
			return 1 << i
		}
	}
	return 0
}

// Each yields the privileges that can be granted, with their names.
func (s Set) Each() iter.Seq2[Set, string] {
	return func(yield func(Set, string) bool) {
		for i, name := range names {
			if s&(1<<i) != 0 && !yield(1<<i, name) {
				return
			}
		}
	}
}

// Count is the number of privileges.
func (s Set) Count() int { return bits.OnesCount32(uint32(s)) }

// String lists the names.
func (s Set) String() string {
	var listed []string
	for _, name := range s.Each() {
		listed = append(listed, name)
	}
	return strings.Join(listed, ", ")
}

// spell gives the letters, with a star after each of the options.
func (s Set) spell(options Set) []byte {
	var spelled []byte
	for i := range letters {
		if s&(1<<i) != 0 {
			spelled = append(spelled, letters[i])
		}
		if options&(1<<i) != 0 {
			spelled = append(spelled, '*')
		}
	}
	return spelled
}

func parseLetters(spelled string) (privileges, options Set, err error) {
	var last Set
	for _, letter := range spelled {
		switch i := strings.IndexRune(letters, letter); {
		case i >= 0:
			last = 1 << i
			privileges |= last
		case letter == '*':
			options |= last
		default:
			return 0, 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid mode character: must be one of %q", letters)
		}
	}
	return privileges, options, nil
}

// MarshalText gives the letters.
func (s Set) MarshalText() ([]byte, error) { return s.spell(0), nil }

// UnmarshalText reads them.
func (s *Set) UnmarshalText(spelled []byte) (err error) {
	*s, _, err = parseLetters(string(spelled))
	return err
}

// Kind is a kind of object, as messages call it.
type Kind string

// The kinds.
const (
	Table    Kind = "table"
	View     Kind = "view"
	Sequence Kind = "sequence"
	Function Kind = "function"
	Type     Kind = "type"
	Schema   Kind = "schema"
	Database Kind = "database"
	Location Kind = "location"
)

const onTables = OnColumns | Delete | Truncate | Trigger

var kinds = map[Kind]struct{ all, public, reading Set }{
	Table:    {all: onTables, reading: Select},
	View:     {all: onTables, reading: Select},
	Sequence: {all: Select | Update | Usage, reading: Select},
	Function: {all: Execute, public: Execute, reading: Execute},
	Type:     {all: Usage, public: Usage, reading: Usage},
	Schema:   {all: Usage | Create, reading: Usage},
	Database: {all: Create | Temporary | Connect, public: Temporary | Connect},
	Location: {all: Read | Write, reading: Read},
}

// All is what GRANT ALL gives.
func (k Kind) All() Set { return kinds[k].all }

// Reading is the privileges that change nothing.
func (k Kind) Reading() Set { return kinds[k].reading }

// Default is the list of an object on which nothing was granted or revoked. A location has no owner.
func (k Kind) Default(owner string) List {
	list := List{}
	if k == Location {
		return list
	}
	return list.With(Item{Public, owner, kinds[k].public, 0}, Item{owner, owner, k.All(), 0})
}

// Demand is what a statement needs of an object.
type Demand struct {
	// One of AnyOf is enough.
	AnyOf Set
	// It may be on the whole object, or else on this column, or with AnyColumn on whichever.
	Column    string
	AnyColumn bool
}

// Whole demands one of some privileges on the whole object.
func (s Set) Whole() Demand { return Demand{AnyOf: s} }

// OnAnyColumn demands one of some privileges on the object or on one of its columns.
func (s Set) OnAnyColumn() Demand { return Demand{AnyOf: s, AnyColumn: true} }

// On demands one of some privileges on the object or on a column.
func (s Set) On(column string) Demand { return Demand{AnyOf: s, Column: column} }

// Writes reports whether the demand takes more than the right to read an object of a kind.
func (d Demand) Writes(kind Kind) bool { return d.AnyOf&kind.Reading() == 0 }
