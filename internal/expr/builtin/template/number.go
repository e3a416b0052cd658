package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// symbol is a keyword of a number template, in upper case, or literal text.
type symbol struct{ keyword, text string }

func (s symbol) isPlace() bool { return s.keyword == "9" || s.keyword == "0" || s.keyword == "." }

// numberTemplate has a place for each 9 and 0, and one for the point.
type numberTemplate struct {
	symbols []symbol
	has     map[string]bool
	// whole and fraction count the digits' places, and shift the 9s after V.
	whole, fraction, shift int
	// firstZero is the first place that shows a leading zero, or -1. The first zerosEnd digits end with the last 0.
	firstZero, zerosEnd int
	// signPlace counts the places before an S that stands before the point, and is otherwise -1.
	signPlace int
}

var (
	numberKeywords  = strings.Fields("9 0 . , D G L FM B C EEEE MI PL PR SG SP S RN TH V")
	keywordSynonyms = map[string]string{"D": ".", "G": ","}
	// mayNotFollow lists, for a keyword, those that must not stand before it.
	mayNotFollow = map[string][]string{
		"9": {"PR"}, "0": {"PR"}, ".": {".", "V"}, "V": {"."},
		"S": {"S", "MI", "PL", "SG", "PR"}, "MI": {"S"}, "PL": {"S"}, "SG": {"S"}, "PR": {"S", "MI", "PL", "SG"},
		"EEEE": {"B", "FM", "S", "PR", "MI", "PL", "SG", "RN", "V"},
	}
)

func compileNumberTemplate(s string) (*numberTemplate, error) {
	t := &numberTemplate{has: map[string]bool{}, firstZero: -1, signPlace: -1}
	for s != "" {
		var next symbol
		next, s = cutSymbol(s)
		if next.keyword != "" {
			excluded := append(slices.Clip(mayNotFollow[next.keyword]), "EEEE")
			if i := slices.IndexFunc(excluded, func(earlier string) bool { return t.has[earlier] }); i >= 0 {
				return nil, sqlerr.New(sqlerr.SyntaxError, "%q cannot follow %q in a number template", next.text, excluded[i])
			}
		}
		t.add(next)
	}
	return t, nil
}

func cutSymbol(s string) (symbol, string) {
	for _, keyword := range numberKeywords {
		if written, rest, found := cutKeyword(s, keyword); found {
			return symbol{cmp.Or(keywordSynonyms[keyword], keyword), written}, rest
		}
	}
	literal, rest := cutLiteral(s)
	return symbol{text: literal}, rest
}

func (t *numberTemplate) add(s symbol) {
	switch {
	case s.keyword == "S" && !t.has["."]:
		t.signPlace = t.whole
	case s.keyword == "9" && t.has["V"]:
		t.shift++
	case s.keyword != "9" && s.keyword != "0":
	case t.has["."]:
		t.fraction++
	default:
		if s.keyword == "0" && t.firstZero < 0 {
			t.firstZero = t.whole
		}
		t.whole++
	}
	if s.keyword == "0" {
		t.zerosEnd = t.whole + t.fraction
	}
	t.symbols = append(t.symbols, s)
	t.has[s.keyword] = true
}

// hasFreeSign reports whether the sign has a symbol that stands anywhere, and not beside the digits.
func (t *numberTemplate) hasFreeSign() bool { return t.has["MI"] || t.has["PL"] || t.has["SG"] }
