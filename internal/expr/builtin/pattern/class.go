package pattern

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
)

type runeRange struct{ lo, hi rune }

// class is a set of characters, as ranges in order that do not touch.
type class []runeRange

func classOf(ranges ...runeRange) (c class) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) }) {
		if last := len(c) - 1; last >= 0 && r.lo <= c[last].hi+1 {
			c[last].hi = max(c[last].hi, r.hi)
		} else {
			c = append(c, r)
		}
	}
	return c
}

func classOfTables(tables ...*unicode.RangeTable) class {
	var ranges []runeRange
	add := func(lo, hi, stride rune) {
		for ; stride > 1 && lo < hi; lo += stride {
			ranges = append(ranges, runeRange{lo, lo})
		}
		ranges = append(ranges, runeRange{lo, hi})
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return classOf(ranges...)
}

func (c class) with(ranges ...runeRange) class { return classOf(slices.Concat(c, ranges)...) }

func (c class) without(ranges ...runeRange) class { return c.negated().with(ranges...).negated() }

func (c class) negated() (others class) {
	var next rune
	for _, r := range c {
		if r.lo > next {
			others = append(others, runeRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, runeRange{next, unicode.MaxRune})
	}
	return others
}

func (c class) overlaps(r runeRange) bool {
	at, _ := slices.BinarySearchFunc(c, r.lo, func(member runeRange, lo rune) int { return cmp.Compare(member.hi, lo) })
	return at < len(c) && c[at].lo <= r.hi
}

func (c class) has(r rune) bool { return c.overlaps(runeRange{r, r}) }

func (c class) isApartFrom(other class) bool { return !slices.ContainsFunc(other, c.overlaps) }

// inBothCases adds the lower and the upper case of each character.
func (r runeRange) inBothCases() class {
	ranges := []runeRange{r}
	for _, cased := range unicode.CaseRanges {
		for c := max(r.lo, rune(cased.Lo)); c <= min(r.hi, rune(cased.Hi)); c++ {
			lower := unicode.ToLower(c)
			upper := unicode.ToUpper(c)
			ranges = append(ranges, runeRange{lower, lower}, runeRange{upper, upper})
		}
	}
	return classOf(ranges...)
}

var (
	newline    = runeRange{'\n', '\n'}
	everything = class{{0, unicode.MaxRune}}
)

// namedClasses are those of the locale C.UTF-8, in which only ASCII has digits and the others count as letters.
var namedClasses = sync.OnceValue(func() map[string]class {
	digits := runeRange{'0', '9'}
	// The title case of a digraph such as ǅ is of both cases.
	digraphs := class{{'ǅ', 'ǅ'}, {'ǈ', 'ǈ'}, {'ǋ', 'ǋ'}, {'ǲ', 'ǲ'}}
	alnum := classOfTables(unicode.L, unicode.Nl, unicode.Nd, unicode.Other_Alphabetic)
	space := classOfTables(unicode.White_Space).without(class{{0x85, 0x85}, {0xa0, 0xa0}, {0x2007, 0x2007}, {0x202f, 0x202f}}...)
	printable := classOfTables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Zs, unicode.Cf, unicode.Co)
	return map[string]class{
		"alnum": alnum, "alpha": alnum.without(digits), "digit": {digits}, "word": alnum.with(runeRange{'_', '_'}),
		"upper": classOfTables(unicode.Lu, unicode.Lt, unicode.Other_Uppercase), "lower": classOfTables(unicode.Ll, unicode.Other_Lowercase).with(digraphs...),
		"space": space, "blank": {{'\t', '\t'}, {' ', ' '}}, "cntrl": classOfTables(unicode.Cc),
		"print": printable, "graph": printable.without(space...), "punct": printable.without(space...).without(alnum...),
		"xdigit": {digits, {'A', 'F'}, {'a', 'f'}}, "ascii": {{0, unicode.MaxASCII}},
	}
})
