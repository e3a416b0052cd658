package sql_test

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/deltasql/deltasql/sql"
)

// show writes a tree compactly, without positions and zero fields.
func show(node any) string { return showValue(reflect.ValueOf(node)) }

func showValue(v reflect.Value) string {
	if short, ok := showLeaf(v.Interface()); ok {
		return short
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return showValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, showValue(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case field.Name == "Pos", field.Name == "Label", value.IsZero():
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, field.Name+"="+showValue(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v.Interface())
}

func showLeaf(node any) (string, bool) {
	switch n := node.(type) {
	case sql.Ident:
		return n.Text, true
	case sql.ColumnRef:
		return n.Parts.String(), true
	case sql.TableName:
		return strings.TrimPrefix(n.Format+":"+n.String(), ":"), true
	case sql.SourceExpr:
		return "`" + n.Text + "`", true
	case sql.Option:
		return n.Name + "=" + n.Value(), true
	case sql.Binary:
		return "(" + show(n.Left) + " " + n.Op + " " + show(n.Right) + ")", true
	case sql.And:
		return "and" + show(n.Terms), true
	case sql.Or:
		return "or" + show(n.Terms), true
	case sql.Cast:
		return show(n.Operand) + "::" + show(n.Type), !n.Try
	case sql.TypeName:
		return n.Name + strings.TrimSuffix(show(n.Modifiers), "[]"), n.Fields == nil && n.Schema+n.IntervalTo == ""
	case sql.SelectItem:
		return strings.TrimSuffix(show(n.Expr)+" as "+n.Alias.Text, " as "), true
	case sql.Call:
		return n.Name + show(n.Args), reflect.DeepEqual(n, sql.Call{Pos: n.Pos, Name: n.Name, Label: n.Label, Args: n.Args})
	case sql.Table:
		return show(n.Name), n.AsOf == nil && n.Sample == nil && n.Alias.Name.Name == ""
	case sql.Query:
		return show(n.Body), reflect.DeepEqual(n, sql.Query{Pos: n.Pos, Body: n.Body})
	case sql.Literal:
		return map[sql.LiteralKind]string{sql.NullLiteral: "NULL", sql.StringLiteral: "'"}[n.Kind] + n.Value, true
	}
	return "", false
}
