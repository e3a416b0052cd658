package sql

import "strings"

// Locking is a clause such as FOR UPDATE.
type Locking struct {
	Pos
	Strength LockStrength
	// Of names items of FROM. Without any, the clause is for all.
	Of   []Ident
	Wait LockWait
}

// LockStrength is the kind of a row lock, the weakest first.
type LockStrength uint8

// The strengths.
const (
	ForKeyShare LockStrength = iota + 1
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

var lockStrengths = [...]string{ForKeyShare: "key share", ForShare: "share", ForNoKeyUpdate: "no key update", ForUpdate: "update"}

func (s LockStrength) String() string { return "FOR " + strings.ToUpper(lockStrengths[s]) }

// LockWait is what to do about another's lock. Of two that apply, the later in this list counts.
type LockWait uint8

// The choices.
const (
	Wait LockWait = iota
	SkipLocked
	NoWait
)

// Lock is LOCK TABLE.
type Lock struct {
	Pos
	Tables []TableName
	Mode   LockMode
	Wait   LockWait
}

func (*Lock) isStatement() {}

// LockMode is the kind of a table lock, the weakest first.
type LockMode uint8

// The modes.
const (
	AccessShare LockMode = iota
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

var lockModes = [...]string{
	"access share", "row share", "row exclusive", "share update exclusive", "share", "share row exclusive", "exclusive", "access exclusive",
}

func (m LockMode) String() string { return strings.ToUpper(lockModes[m]) }

// ExcludesWriters reports whether the mode conflicts with the lock that every write takes.
func (m LockMode) ExcludesWriters() bool { return m >= Share }
