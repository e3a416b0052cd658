package expr

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// SparkForm is one way to call a function for which Spark's result is known. Package spark makes and applies them.
type SparkForm struct {
	// Name is one of its function's names. Empty stands for the main one.
	Name   string
	Params []SparkClass
	// Variadic lets the last parameter appear any number of times, or never.
	Variadic bool
	// Condition, if set, is about the arguments together.
	Condition func(args []Expr) bool
	// Read, if set, binds Spark's function of this name, with Spark's meaning.
	Read func(r *Registry, name string, args []Expr) (Expr, error)
	// Write, if set, spells our bound call in Spark SQL.
	Write func(w SparkWriter, call *Call) string
	// Infix says that what Write spells needs parentheses as an operand, although the name is no operator.
	Infix bool
}

// SparkClass names a set of arguments.
type SparkClass string

// SparkWriter spells the parts of a call in Spark SQL.
type SparkWriter interface {
	Expression(e Expr) string
	// Operand adds parentheses around whatever has an operator at its top.
	Operand(e Expr) string
	// List separates expressions by commas.
	List(args ...Expr) string
	// Infix puts an operator between operands.
	Infix(operator string, args ...Expr) string
	CastTo(value string, t *vector.Type) string
	// Refuse records that something has no equivalent.
	Refuse(format string, args ...any) string
}

// SparkForms are tried in order.
type SparkForms []SparkForm

// For gives the forms to those of a declaration's names that are listed, in place of its main name.
func (forms SparkForms) For(names string) SparkForms {
	var named SparkForms
	for name := range strings.FieldsSeq(names) {
		for _, form := range forms {
			form.Name = name
			named = append(named, form)
		}
	}
	return named
}

// When sets each form's Condition.
func (forms SparkForms) When(condition func(args []Expr) bool) SparkForms {
	for i := range forms {
		forms[i].Condition = condition
	}
	return forms
}

// Infix sets each form's Infix.
func (forms SparkForms) Infix() SparkForms {
	for i := range forms {
		forms[i].Infix = true
	}
	return forms
}

// repeats reports whether two forms take the same calls in the same direction,
// as those do of a function that is declared once for each of several types.
func (f SparkForm) repeats(other SparkForm) bool {
	return slices.Equal(f.Params, other.Params) && f.Variadic == other.Variadic &&
		(f.Read == nil) == (other.Read == nil) && (f.Write == nil) == (other.Write == nil)
}
