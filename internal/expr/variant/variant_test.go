package variant

import (
	"encoding/json"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/variant"
	"pgregory.net/rapid"
)

const document = `{"a":[1,-300,70000,5000000000,null,true],"b":{"c":"é\n","d":[]},"e":1.25}`

func encode(t *testing.T) []byte {
	value, err := variant.ParseJSON(document, false)
	if err != nil {
		t.Fatal(err)
	}
	return append(value.Metadata().Bytes(), value.Bytes()...)
}

func TestWritesWhatArrowEncoded(t *testing.T) {
	if got, err := AppendJSON(nil, string(encode(t))); err != nil || string(got) != document {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDamageGivesAnErrorOrValidJSON(t *testing.T) {
	stored := encode(t)
	rapid.Check(t, func(t *rapid.T) {
		damaged := append([]byte(nil), stored[:rapid.IntRange(1, len(stored)).Draw(t, "length")]...)
		damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if got, err := AppendJSON(nil, string(damaged)); err == nil && !json.Valid(got) {
			t.Fatalf("%x gives %s", damaged, got)
		}
	})
}
