package text

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

var (
	pair     = vector.StructOf(vector.Field{Name: "a", Type: vector.StringType}, vector.Field{Name: "b", Type: vector.ListOf(vector.StringType)})
	allTypes = []*vector.Type{
		vector.BoolType, vector.Int16Type, vector.Float32Type, vector.DecimalOf(20, 3), vector.CharOf(3), vector.BinaryType,
		vector.DateType, vector.TimeType, vector.TimestampTZType, vector.IntervalType, vector.UUIDType, vector.JSONBType,
		vector.ListOf(vector.ListOf(vector.Int32Type)), vector.ListOf(pair), vector.MapOf(vector.Int32Type, pair),
	}
)

func drawValue(t *rapid.T, typ *vector.Type) vector.Value {
	value := vector.Value{Type: typ}
	switch {
	case rapid.IntRange(0, 5).Draw(t, "null") == 0:
		value.Null = true
	case typ.Kind == vector.String:
		value.Text = rapid.StringMatching(`(NULL|[a é"\\,(){}]){0,4}`).Draw(t, "text")
	case typ.Kind == vector.Struct:
		value.Items = []vector.Value{drawValue(t, typ.Fields[0].Type), drawValue(t, typ.Fields[1].Type)}
	default:
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			value.Items = append(value.Items, drawValue(t, typ.Element()))
		}
	}
	return value
}

func TestNestedValuesAreReadBackFromTextAndJSON(t *testing.T) {
	typ := vector.ListOf(pair)
	rapid.Check(t, func(t *rapid.T) {
		value := vector.Value{Type: typ, Items: []vector.Value{drawValue(t, pair), drawValue(t, pair)}}
		asJSON := string(NewJSONFormatter(typ, Options{})(nil, vector.NewConstant(value, 1), 0))
		for _, written := range []string{Format(value, Options{}), asJSON} {
			if back, err := Parse(typ, written, Options{}); err != nil || back.Compare(value) != 0 {
				t.Fatalf("%s is read as %s, %v", written, Format(back, Options{}), err)
			}
		}
	})
}

func TestAnyTextIsAValueOrADataError(t *testing.T) {
	pieces := rapid.StringMatching(`(2024|1|30|-|\+|:|\.|e| |T|P|Jan|day|pm|UTC|/|\\x|\\|"|,|\{|\}|\[|\]|\(|\)|null){0,9}`)
	rapid.Check(t, func(t *rapid.T) {
		s := pieces.Draw(t, "text")
		for _, typ := range allTypes {
			value, err := Parse(typ, s, Options{})
			if err != nil && sqlerr.From(err).Code[:2] != "22" {
				t.Fatalf("%q as %s: %v", s, typ, err)
			} else if err != nil {
				continue
			}
			if back, err := Parse(typ, Format(value, Options{}), Options{}); err != nil || back.Compare(value) != 0 {
				t.Fatalf("%q as %s is written as %s, which is read as %v, %v", s, typ, Format(value, Options{}), back, err)
			}
		}
	})
}

// A space keeps a number from the short way.
func TestPlainNumbersAreReadAsOthersAre(t *testing.T) {
	types := []*vector.Type{vector.Int8Type, vector.Int32Type, vector.Int64Type, vector.Float32Type, vector.Float64Type}
	check := func(fail func(string, ...any), s string) {
		for _, typ := range types {
			got, gotErr := Parse(typ, s, Options{})
			want, wantErr := Parse(typ, " "+s, Options{})
			if (gotErr == nil) != (wantErr == nil) || gotErr == nil && Format(got, Options{}) != Format(want, Options{}) {
				fail("%q as %s is %v, %v; want %v, %v", s, typ, got, gotErr, want, wantErr)
			}
		}
	}
	for _, s := range []string{"", "-", ".", "-0", "-0.0", "1.", ".5", "1.2.3", "--1", "010", "-128", "128", "16777217", "1677721.7", "9007199254740993"} {
		check(t.Errorf, s)
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t.Fatalf, rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]{0,12})?`).Draw(t, "number"))
	})
}
