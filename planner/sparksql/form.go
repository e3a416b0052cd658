package sparksql

import (
	"slices"
	"strings"
	"sync"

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

// form is a row of the declaration.
type form struct {
	names, signatures string
	read              readFunc
	write             writeFunc
	condition         func(name string, args []expr.Expr) bool
}

type (
	// readFunc computes Spark's function of a name from ours.
	readFunc func(r reader, name string, args []expr.Expr) expr.Expr
	// writeFunc spells our call in Spark SQL.
	writeFunc func(f *formatter, call *expr.Call) string
)

// reads declares how Spark's functions are computed here. Without a readFunc, our namesakes do it.
func reads(names, signatures string, read readFunc) form {
	if read == nil {
		read = reader.namesake
	}
	return form{names: names, signatures: signatures, read: read}
}

func writes(names, signatures string, write writeFunc) form {
	return form{names: names, signatures: signatures, write: write}
}

// both declares functions that have one name and one meaning here and in Spark.
func both(names, signatures string) form {
	return form{names: names, signatures: signatures, read: reader.namesake, write: function("")}
}

// when adds a condition on the arguments together.
func (f form) when(condition func(name string, args []expr.Expr) bool) form {
	f.condition = condition
	return f
}

// Signature is one way to call a function that has a Spark form.
type Signature struct {
	Name   string
	Params []Class
	// Variadic lets the last parameter appear any number of times, or never.
	Variadic bool
	form     form
}

// IsRead reports whether the signature is one of Spark's that is computed here.
func (s Signature) IsRead() bool { return s.form.read != nil }

// IsWritten reports whether the signature is one of ours that is spelled for Spark.
func (s Signature) IsWritten() bool { return s.form.write != nil }

// Takes reports whether the signature fits some arguments.
func (s Signature) Takes(args []expr.Expr) bool {
	if len(args) != len(s.Params) && (!s.Variadic || len(args) < len(s.Params)-1) {
		return false
	}
	for i, arg := range args {
		if !s.Params[min(i, len(s.Params)-1)].Has(arg) {
			return false
		}
	}
	return s.form.condition == nil || s.form.condition(s.Name, args)
}

// Signatures lists what has a Spark form, by name.
func Signatures() map[string][]Signature { return signatures() }

var signatures func() map[string][]Signature

// The forms refer to the formatter, which looks them up, so no initializer can index them.
func init() { signatures = sync.OnceValue(indexForms) }

func indexForms() map[string][]Signature {
	byName := map[string][]Signature{}
	for _, f := range forms {
		for name := range strings.FieldsSeq(f.names) {
			for spelled := range strings.SplitSeq(f.signatures, ";") {
				s := Signature{Name: name, Variadic: strings.HasSuffix(spelled, "…"), form: f}
				for param := range strings.FieldsSeq(spelled) {
					if strings.HasSuffix(param, "?") {
						byName[name] = append(byName[name], s)
					}
					s.Params = append(slices.Clip(s.Params), Class(strings.TrimRight(param, "?…")))
				}
				byName[name] = append(byName[name], s)
			}
		}
	}
	return byName
}

// find returns the form that takes a call in one direction.
func find(name string, args []expr.Expr, direction func(Signature) bool) (form, bool) {
	for _, s := range signatures()[name] {
		if direction(s) && s.Takes(args) {
			return s.form, true
		}
	}
	return form{}, false
}

// describe names a call in a refusal.
func describe(name string, args []expr.Expr) string {
	types := joined(args, func(arg expr.Expr) string { return expr.TypeName(arg.Type()) })
	switch {
	case name == Cast || name == TryCast:
		return "a cast from " + args[0].Type().String() + " to " + args[1].Type().String()
	case name == Case || name == In:
		return name + " of " + types
	case expr.IsOperator(name):
		return "operator " + name + " on " + types
	}
	return "function " + name + "(" + types + ")"
}
