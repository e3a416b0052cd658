package cast

import (
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// jsonbScalarParser takes a number only for a number, which it rounds to an integer type, and a boolean only for a boolean.
func jsonbScalarParser(to *vector.Type, options text.Options) text.Parser {
	wanted := "number"
	if to.Kind == vector.Bool {
		wanted = "boolean"
	}
	parse := text.NewParser(to, options)
	whole := vector.DecimalOf(vector.MaxPrecision, 0)
	var digits []byte
	return func(doc string, out *vector.Vector, row int) error {
		doc = jsontext.Trim(doc)
		if kind := jsontext.Kind(doc); kind != wanted {
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", kind, to)
		}
		if !to.IsInteger() {
			return parse(doc, out, row)
		}
		rounded, err := decimal.Parse(doc, whole)
		if err != nil {
			return err
		}
		digits = decimal.Append(digits[:0], rounded, 0)
		return parse(vector.Borrow(digits), out, row)
	}
}
