package jsontext

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func expectStandardVerdict(t *testing.T, text string) (valid bool) {
	t.Helper()
	var s Splitter
	end := s.Split(text, 0)
	valid = end != Malformed && strings.Trim(text[end:], " \t\r\n") == ""
	if want := strings.HasPrefix(text, "{") && json.Valid([]byte(text)); valid != want {
		t.Fatalf("%.200q: valid is %v, want %v", text, valid, want)
	}
	if !valid {
		return false
	}
	if want := Pairs(text[:end]); !slices.Equal(s.Members, want) {
		t.Fatalf("%q: members are %q, want %q", text, s.Members, want)
	}
	if to := ValueEnd(text, 0); to != end {
		t.Fatalf("%q: its brackets end it at %d, want %d", text, to, end)
	}
	return true
}

func TestSplitterAgreesWithTheStandardLibrary(t *testing.T) {
	const (
		object = `{"id": -10.25e+3,"n\u00e9e":"a long, plain run of téxt \"q\" \\ \/\n", "":[0,true,{"x":[ ]},null],` + "\r\n\t" + `"o":{},"f":false }`
		edits  = "{}[]\",:\\ \n\x00\x1f\x7f!#/-+.019eEutn"
	)
	random := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 50_000 {
		text := object
		for range 1 + random.IntN(2) {
			at, edit := random.IntN(len(text)), random.IntN(len(edits))
			text = text[:at] + edits[edit:edit+random.IntN(2)] + text[min(at+random.IntN(3), len(text)):]
		}
		if expectStandardVerdict(t, text) {
			valid++
		}
	}
	if valid < 5_000 || valid > 45_000 {
		t.Errorf("%d of the edited objects are valid, so one verdict is hardly tested", valid)
	}
	for length := range len(object) {
		expectStandardVerdict(t, object[:length])
	}
	for _, arrays := range []int{MaxDepth - 1, MaxDepth} {
		expectStandardVerdict(t, `{"a":`+strings.Repeat("[", arrays)+strings.Repeat("]", arrays)+"}")
	}
}
