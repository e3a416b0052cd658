package general

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

// extreme is greatest, or with expr.Lt least.
func extreme(better expr.CompareOp) expr.KernelMaker {
	return define.PerCall(func(_ *expr.Env, call *expr.Call) expr.KernelMaker {
		switch call.Typ.Physical() {
		case vector.PhysicalInt32:
			return extremeNumbers[int32](better, false)
		case vector.PhysicalInt64:
			return extremeNumbers[int64](better, false)
		case vector.PhysicalFloat64:
			return extremeNumbers[int64](better, true)
		default:
			return extremeByCase(better)
		}
	})
}

// floatRank orders the bits of doubles as SQL does the doubles: both zeros are equal, and NaN is highest.
func floatRank(bits int64) int64 {
	const infinity = 0x7ff << 52
	size := bits & math.MaxInt64
	if size > infinity {
		return math.MaxInt64
	}
	return (size ^ bits>>63) - bits>>63
}

// extremeNumbers picks without branching. Of equals it keeps the first.
func extremeNumbers[T int32 | int64](better expr.CompareOp, areFloats bool) expr.KernelMaker {
	var reversal int64
	if better == expr.Lt {
		reversal = -1
	}
	var noNulls []bool
	return define.Plain(func(out *vector.Vector, args []*vector.Vector) error {
		if len(noNulls) < out.Len() {
			noNulls = make([]bool, out.Len())
		}
		best, missing := vector.Values[T](out), out.WritableNulls()
		copy(best, vector.Values[T](args[0]))
		copy(missing, args[0].Nulls)
		for _, arg := range args[1:] {
			nulls := arg.Nulls
			if nulls == nil {
				nulls = noNulls
			}
			for i, next := range vector.Values[T](arg) {
				nextRank, bestRank := int64(next), int64(best[i])
				if areFloats {
					nextRank, bestRank = floatRank(nextRank), floatRank(bestRank)
				}
				taken := (maskIf[T](nextRank^reversal > bestRank^reversal) | maskIf[T](missing[i])) &^ maskIf[T](nulls[i])
				best[i] ^= (best[i] ^ next) & taken
				missing[i] = maskIf[T](missing[i])&^taken != 0
			}
		}
		if !out.HasNulls() {
			out.Nulls = nil
		}
		return nil
	})
}

func maskIf[T int32 | int64](condition bool) T {
	var one T
	if condition {
		one = 1
	}
	return -one
}

// extremeByCase folds the arguments in pairs, each with the vectorized CASE that picks the better.
func extremeByCase(better expr.CompareOp) expr.KernelMaker {
	return func(env *expr.Env, call *expr.Call) (expr.Kernel, error) {
		best, next := &expr.Column{ID: 0, Typ: call.Typ}, &expr.Column{ID: 1, Typ: call.Typ}
		replaces := expr.AnyOf(&expr.Compare{Op: better, Left: next, Right: best}, &expr.IsNull{Arg: best})
		pick := &expr.Case{Whens: []expr.When{{Condition: replaces, Result: next}}, Else: best}
		rounds := make([]*expr.Evaluator, len(call.Args)-1)
		for i := range rounds {
			var err error
			if rounds[i], err = expr.NewEvaluator(env, []expr.ColumnID{0, 1}, pick); err != nil {
				return nil, err
			}
		}
		pair := &vector.Batch{Columns: make([]*vector.Vector, 2)}
		return func(out *vector.Vector, args []*vector.Vector) error {
			pair.Columns[0] = args[0]
			pair.Rows = out.Len()
			for i, round := range rounds {
				pair.Columns[1] = args[i+1]
				picked, err := round.Eval(pair)
				if err != nil {
					return err
				}
				pair.Columns[0] = picked.Columns[0]
			}
			out.Slice(pair.Columns[0], 0, pair.Rows)
			return nil
		}, nil
	}
}
