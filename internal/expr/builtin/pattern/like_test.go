package pattern

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringMatching("[a`bé]{0,30}").Draw(t, "text")
		pattern := rapid.StringMatching("%?([a`bé]{1,3}|%|_){0,4}%?").Draw(t, "pattern")
		want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$").MatchString(s)
		if p, err := compileLike(pattern); err != nil || p.matches(s) != want {
			t.Fatalf("%q LIKE %q is not %v (%v)", s, pattern, want, err)
		}
		if part := strings.Trim(pattern, "%_"); index(s, part) != strings.Index(s, part) {
			t.Fatalf("%q is found in %q at %d", part, s, index(s, part))
		}
	})
}
