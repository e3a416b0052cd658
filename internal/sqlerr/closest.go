package sqlerr

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// As in PostgreSQL, a suggestion is at most this many edits away, and at least half right.
const maxEdits = 3

// Closest returns the first candidate that is nearest to a misspelt name, for a
// hint, or "" if none is near. Case does not count.
func Closest(name string, candidates []string) string {
	name = strings.ToLower(name)
	closest, limit := "", min(maxEdits, len(name)/2)
	for _, candidate := range candidates {
		if difference := len(candidate) - len(name); difference > limit || -difference > limit {
			continue
		}
		if edits := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); edits <= limit {
			closest, limit = candidate, edits-1
		}
	}
	return closest
}
