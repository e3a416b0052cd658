// Package builtin assembles the functions and operators that every query may use.
// Each of its sub-packages holds one topic.
package builtin

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin/numeric"
	"github.com/deltasql/deltasql/internal/expr/builtin/pattern"
)

// NewRegistry returns a registry of the built-in functions, to which more may be added.
func NewRegistry() *expr.Registry {
	r := &expr.Registry{}
	r.Add("Mathematics", numeric.Functions()...)
	r.Add("Patterns", pattern.Functions()...)
	return r
}
