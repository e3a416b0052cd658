package expressions_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin"
	"github.com/deltasql/deltasql/internal/vector"
)

// Each of these calls would take from seconds to hours.
func TestLongKernelsLookAtTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	functions := builtin.NewRegistry()
	long := strings.Repeat("a", 2_000_000)
	slow := strings.Repeat("(a|aa){0,200}", 5) + "[bc]"
	for _, call := range [][]string{
		{"~~", long, "%" + strings.Repeat("a_", 100_000) + "b%"},
		{"~~*", long, "%" + strings.Repeat("a_", 100_000) + "b%"},
		{"~", long, slow},
		{"~", long + "é", `\m` + slow},
		{"rlike", long, slow},
		{"regexp_match", long, slow},
		{"regexp_match", long[:30_000], "^(a|a*b)*$"},
		{"regexp_replace", long, "a*b|a", "", "g"},
		{"regexp_split_to_array", long, slow},
		{"str_to_map", long, slow},
		{"levenshtein", long[:1000], long[:1000]},
	} {
		var args []expr.Expr
		for _, arg := range call[1:] {
			args = append(args, expr.Const(vector.StringValue(arg)))
		}
		e, err := functions.Resolve(call[0], args...)
		if err == nil {
			_, err = expr.Evaluate(&expr.Env{Context: ctx}, e)
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s with %.20s gives %v", call[0], call[2], err)
		}
	}
}
