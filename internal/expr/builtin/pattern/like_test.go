package pattern

import (
	"regexp"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/expr/define"
	"pgregory.net/rapid"
)

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringMatching("[a`bé]{0,30}").Draw(t, "text")
		pattern := rapid.StringMatching("%?([a`bé]{1,3}|%|_){0,4}%?").Draw(t, "pattern")
		want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$").MatchString(s)
		if p, err := compileLike(pattern); err != nil || p.matches(&define.Row{}, s) != want {
			t.Fatalf("%q LIKE %q is not %v (%v)", s, pattern, want, err)
		}
		if part := strings.Trim(pattern, "%_"); index(s, part) != strings.Index(s, part) {
			t.Fatalf("%q is found in %q at %d", part, s, index(s, part))
		}
	})
}

func TestLoweredIsToLower(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if s := rapid.StringMatching("[@AZ[`az{\x7f]{0,20}É?Q?").Draw(t, "text"); string(lowered(nil, s)) != strings.ToLower(s) {
			t.Fatalf("%q becomes %q", s, lowered(nil, s))
		}
	})
}
