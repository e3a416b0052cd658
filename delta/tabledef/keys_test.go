package tabledef

import (
	"slices"
	"testing"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestKeysFollowWhatOtherEnginesDoToColumns(t *testing.T) {
	d := Definition{Properties: Properties{PropColumnMapping: "name"}}
	var keys Keys
	for _, name := range []string{"a", "b", "c"} {
		d.Schema = append(d.Schema, schema.Field{Name: name, Type: schema.Type{Name: schema.Double}})
		keys.Indexes = append(keys.Indexes, Index{Name: "on_" + name, Kind: UniqueConstraint, Parts: []IndexPart{{Column: name}}})
	}
	d.Properties.SetKeys(keys)
	metadata, _, err := d.Apply(&Metadata{}, Protocol{}, false)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := metadata.Configuration.Keys()
	if err != nil {
		t.Fatal(err)
	}

	swapped := d.Schema[:2]
	swapped[0].Name, swapped[1].Name = "b", "a"
	var got []string
	for _, index := range stored.Following(swapped, schema.MappingName).Indexes {
		got = append(got, index.Name+" "+index.Parts[0].Column)
	}
	if want := []string{"on_a b", "on_b a"}; !slices.Equal(got, want) {
		t.Errorf("the keys are %q, want %q", got, want)
	}
}

func TestDamagedKeysAreReportedAndCanBeUnset(t *testing.T) {
	for _, text := range []string{`{`, `{"indexes":[{"name":"k","kind":"unique"}]}`, `{"foreign":[{"name":"k","columns":["a"]}]}`} {
		p := Properties{PropKeys: text}
		if _, err := p.Keys(); !sqlerr.Is(err, sqlerr.DataCorrupted) {
			t.Errorf("%s gives %v", text, err)
		}
		if found, err := p.Unset(PropKeys); !found || err != nil || len(p) > 0 {
			t.Errorf("unsetting %s gives %v, %v", text, found, err)
		}
	}
}
