package jsontext

import (
	"encoding/json"
	"testing"
)

func TestUnquoteAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := []string{"", "é", "u00e9", `\u00E9`, `\\`, `\"`, `\/`, `\b\f\n\r\t`, `\ud83d`, `\ude00`, `\ufffd`}
	for _, a := range pieces {
		for _, b := range pieces {
			for _, c := range pieces {
				doc, want := `"`+a+b+c+`"`, ""
				if err := json.Unmarshal([]byte(doc), &want); err != nil {
					t.Fatal(err)
				}
				if got := Unquote(doc); got != want {
					t.Errorf("%s is %q, want %q", doc, got, want)
				}
			}
		}
	}
}
