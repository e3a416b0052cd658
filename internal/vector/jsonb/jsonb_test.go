package jsonb

import (
	"cmp"
	"testing"
)

func TestOrder(t *testing.T) {
	// Each line holds equal documents, which come before those of the next.
	ascending := [][]string{
		{`[]`, ` [ ] `},
		{`null`},
		{`""`},
		{`"a"`, `"\u0061"`},
		{`"a\n"`},
		{`"a "`},
		{`-10`, `-1e1`},
		{`-9.5`},
		{`-9`},
		{`-0.01`},
		{`0`, `-0.0`, `0e7`},
		{`0.010`, `1E-2`},
		{`9`},
		{`10`, `10.00`, `0.1e+2`},
		{`10.000000000000000000000000000000000000000001`},
		{`false`},
		{`true`},
		{`[null]`},
		{`[2]`},
		{`[[]]`},
		{`[1, 1]`, `[1.0,1]`},
		{`{}`},
		{`{"aa": 1}`},
		{`{"b": 1}`, `{"b": 7, "b": 1.0}`},
		{`{"b": 1, "d": 1}`},
		{`{"c": 1, "aa": 1}`, `{"aa":1,"c":1}`},
		{``},
		{`"open\`},
		{`[1,`},
		{`{"a"}`},
	}
	for i, lefts := range ascending {
		for j, rights := range ascending {
			for _, a := range lefts {
				for _, b := range rights {
					if got := Compare(a, b); got != cmp.Compare(i, j) {
						t.Errorf("Compare(%s, %s) = %d", a, b, got)
					}
				}
			}
		}
	}
}
