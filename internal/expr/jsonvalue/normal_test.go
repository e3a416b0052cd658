package jsonvalue

import "testing"

func TestNormalForm(t *testing.T) {
	for doc, want := range map[string]string{
		` { "bb" : [ ] , "a":{ }, "c":[1e2,-0,-0.50 ,1E+1, true],"a":{"z":null,"\u0079":"\/\u00e9\n"} } `: `{"a": {"y": "/é\n", "z": null}, "c": [100, 0, -0.50, 10, true], "bb": []}`,
		`{"a":1,"a":2}`:   `{"a": 2}`,
		`[NaN,-Infinity]`: `[NaN, -Infinity]`,
		`{"a":1,`:         `{"a":1,`,
		`{"a" 1}`:         `{"a" 1}`,
		`{1:2}`:           `{1:2}`,
		`[1,]`:            `[1,]`,
		`["`:              `["`,
	} {
		if got := string(AppendNormal([]byte("x"), doc)); got != "x"+want {
			t.Errorf("%s: got %s, want x%s", doc, got, want)
		}
	}
}
