package spark

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
)

// The names under which the constructs that are not calls are declared. The second
// argument of a cast stands for its type, and those of Case are the results.
const (
	Cast    = "CAST"
	TryCast = "TRY_CAST"
	Case    = "CASE"
	In      = "IN"
)

// constructs holds the forms of what is not a function.
var constructs = byName(
	Reads("plain plain").For("= <> < <= > >= <=>"),
	Reads("array array; struct struct").For("= <> <=>").When(ShareType),
	Reads("plain plain…").For(In).When(ShareType),
	Reads("any any…").For(Case).When(ShareType),

	Emulates("number number; bool integer; bool bool; integer bool; moment moment; bytes bytes; text bytes; printable string", Reader.cast).For(Cast),
	Emulates("text number; text bool; text moment", Reader.cast).For(Cast),
	Emulates("nested nested", Reader.cast).For(Cast).When(castsByWidening),
	Emulates("exact exact; number double; printable string; text number; text bool; text moment", Reader.tryCast).For(TryCast),
	Writes("integer integer; exact decimal; double decimal; number float; moment moment", plainCast).For(Cast),
	Writes("integer string; fixed string; date string; bool string; uuid string; text number; text moment", plainCast).For(Cast),
	Writes("decimal integer", roundingCast).For(Cast),
)

func byName(forms ...expr.SparkForms) map[string]expr.SparkForms {
	index := map[string]expr.SparkForms{}
	for _, form := range slices.Concat(forms...) {
		index[form.Name] = append(index[form.Name], form)
	}
	return index
}
