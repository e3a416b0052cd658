package objectstore

import (
	"crypto/rand"
	"regexp"
)

var scratchName = regexp.MustCompile(`^\.[A-Z2-7]{26,}\.tmp$`)

// ScratchBeside returns a new hidden name in an object's folder, for a store's own use during a write.
func ScratchBeside(at Location) Location { return at.Parent().Join("." + rand.Text() + ".tmp") }

// IsScratch reports whether ScratchBeside made a name. A crash can leave such an object behind.
func IsScratch(at Location) bool { return scratchName.MatchString(at.Name()) }
