package backtrack

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func drawPattern(t *rapid.T, depth int) string {
	var b strings.Builder
	for range rapid.IntRange(1, 4).Draw(t, "items") {
		b.WriteString(rapid.SampledFrom([]string{"", "", "", "", "", "", "", "", "|", `\b`, `\B`, "$", "^", "(?m:^)", "(?m:$)"}).Draw(t, "joint"))
		atom := rapid.SampledFrom([]string{"a", "b", "ab", "é", "[aé]", "[^a]", "[^é]", "(?i:aé)", ".", "(?s:.)", " ", "(", "(", "(?:"}).Draw(t, "atom")
		if atom == "(" || atom == "(?:" {
			if depth < 2 {
				atom += drawPattern(t, depth+1)
			}
			atom += ")"
		}
		b.WriteString(atom + rapid.SampledFrom([]string{"", "", "", "*", "+", "?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}", "{0}", "*?", "+?"}).Draw(t, "quantifier"))
	}
	return b.String()
}

func compile(t interface{ Fatal(...any) }, pattern string) *Program {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	return Compile(parsed)
}

func TestSearchFindsWhatRegexpFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := drawPattern(t, 0)
		p, re := compile(t, pattern), regexp.MustCompile(pattern)
		if p == nil {
			return
		}
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[aabAéÉ€ \n]{0,9}`), 30, 30).Draw(t, "texts") {
			found, want := slices.Repeat([]int{-1}, 2*re.NumSubexp()+2), re.FindStringSubmatchIndex(text)
			outcome, _ := p.Search(text, 0, found)
			if outcome == Match && !slices.Equal(found, want) || outcome == NoMatch && want != nil || want != nil && !strings.Contains(text, p.Required) {
				t.Fatalf("%s in %q: outcome %d with %v and %q required, want %v", pattern, text, outcome, found, p.Required, want)
			}
		}
	})
}

func TestSearchKeepsToItsBudget(t *testing.T) {
	text := strings.Repeat("a", 1000)
	for pattern, want := range map[string]Outcome{`(a+)+[bc]`: GaveUp, `(a|aa)*[bc]`: GaveUp, `a*?a*?a*?[bc]`: GaveUp, `.*[bc]`: NoMatch, `^(a+)a$`: Match} {
		if outcome, work := compile(t, pattern).Search(text, 0, nil); outcome != want || work > 2*budgetPerByte*len(text) {
			t.Errorf("%s ends in %d after %d steps, want %d", pattern, outcome, work, want)
		}
	}
}
