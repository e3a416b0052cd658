package deltasql

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func positional[T any](values []T) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return args
}

func parameters(types []*vector.Type, args []driver.NamedValue, options text.Options) ([]vector.Value, error) {
	if len(args) != len(types) {
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "the statement has %d parameters, but %d were given", len(types), len(args))
	}
	values := make([]vector.Value, len(args))
	for i, arg := range args {
		if arg.Name != "" {
			return nil, sqlerr.Unsupported("the named parameter %q", arg.Name).WithHint("Write $1, $2 and so on.")
		}
		var err error
		if values[i], err = parameter(types[i], arg.Value, options); err != nil {
			return nil, fmt.Errorf("parameter $%d: %w", i+1, err)
		}
	}
	return values, nil
}

// parameter spells a value as a client would send it, so that both are read alike.
func parameter(t *vector.Type, value driver.Value, options text.Options) (vector.Value, error) {
	var spelled string
	switch v := value.(type) {
	case nil:
		return pg.DecodeParameter(t, nil, false, options)
	case []byte:
		return pg.DecodeParameter(t, v, t.Kind == vector.Binary, options)
	case string:
		spelled = v
	case bool, int64, uint64:
		spelled = fmt.Sprint(v)
	case float64:
		spelled = strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		spelled = v.Format("2006-01-02 15:04:05.999999-07:00:00")
	default:
		return compositeParameter(t, value, options)
	}
	return pg.DecodeParameter(t, append([]byte{}, spelled...), false, options)
}

func compositeParameter(t *vector.Type, value driver.Value, options text.Options) (vector.Value, error) {
	if !t.IsNested() && t.Kind != vector.JSON && t.Kind != vector.Variant {
		return vector.Value{}, sqlerr.New(sqlerr.DatatypeMismatch, "a Go %s cannot be given for type %s", reflect.TypeOf(value), t)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return vector.Value{}, sqlerr.New(sqlerr.InvalidParameterValue, "%w", err)
	}
	if string(encoded) == "null" {
		return vector.NullValue(t), nil
	}
	out := vector.New(t, 1)
	if err := text.NewJSONParser(t, options)(string(encoded), out, 0); err != nil {
		return vector.Value{}, err
	}
	return out.Value(0), nil
}
