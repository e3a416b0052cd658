package expr

import "github.com/deltasql/deltasql/internal/vector"

// numberLabels splits a CASE whose results are all constant strings into those strings and a CASE
// that yields their positions. It returns nil for any other.
func numberLabels(e *Case) (positions *Case, labels *vector.Vector) {
	if e.Type().Physical() != vector.PhysicalString {
		return nil, nil
	}
	labels = vector.New(e.Type(), 0)
	positions = &Case{}
	allConstant := true
	position := func(result Expr) Expr {
		value, ok := ValueOf(result)
		allConstant = allConstant && ok
		if !ok || value.Null {
			return Const(vector.Int32Value(-1))
		}
		labels.AppendValue(value)
		return Const(vector.Int32Value(int32(labels.Len() - 1)))
	}
	for _, when := range e.Whens {
		positions.Whens = append(positions.Whens, When{Condition: when.Condition, Result: position(when.Result)})
	}
	positions.Else = position(e.Else)
	if !allConstant || labels.Len() == 0 {
		return nil, nil
	}
	labels.Frozen = true
	return positions, labels
}

// labelStep yields labels as a dictionary, by which rows are grouped without hashing. A negative position is NULL.
func labelStep(positions step, labels *vector.Vector) step {
	var out, flat vector.Vector
	return func(in input) (*vector.Vector, error) {
		v, err := positions(in)
		if err != nil {
			return nil, err
		}
		values, signs := vector.Values[int32](v.Flatten(&flat)), int32(0)
		codes := out.ResetDictionary(labels, len(values))
		for row, position := range values {
			codes[row] = max(position, 0)
			signs |= position
		}
		if signs < 0 {
			nulls := out.WritableNulls()
			for row, position := range values {
				nulls[row] = position < 0
			}
		}
		return &out, nil
	}
}
