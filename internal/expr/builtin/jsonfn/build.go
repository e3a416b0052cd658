package jsonfn

import (
	"iter"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/jsonvalue"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// result keeps a document that was built in the row's buffer, in normal form if it is jsonb.
func result(r *define.Row, built []byte) string {
	doc := r.Keep(built)
	if !r.Out.Type.IsJSONB() {
		return doc
	}
	normal, err := jsonvalue.AppendJSONB(r.Buffer(), doc)
	r.Check(err)
	return r.Keep(normal)
}

func asValues(_ int, t *vector.Type, options text.Options) text.Formatter {
	return text.NewJSONFormatter(t, options)
}

func asMembers(arg int, t *vector.Type, options text.Options) text.Formatter {
	if arg%2 == 0 {
		return text.NewJSONKeyFormatter(t, options)
	}
	return text.NewJSONFormatter(t, options)
}

func defineBuilding(s *define.Set, t *vector.Type) {
	name := t.String()
	anything := expr.AnyType
	converted := define.WritingAs(asValues, func(r *define.Row, write define.Writer) string { return result(r, write(r.Buffer(), 0)) })
	conversion := s.Func("to_"+name, anything).Returns(t, converted).Bind(define.BindWriting).Doc("Any value as " + name + ".")
	listing := s.Func(name+"_build_array", anything).Variadic().Returns(t, define.WritingAs(asValues, buildArray)).
		Bind(define.BindWriting).SeesNulls().Doc("An array of the arguments.")
	if !t.IsJSONB() {
		conversion.Infallible()
		listing.Infallible()
		s.Func("array_to_json", expr.AnyArray).Means(t, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call("to_json", args...)
		}).Doc("An array as json.")
		s.Func("row_to_json", expr.Untouched).Means(t, rowToJSON).Doc("A row or struct as json.")
	}
	s.Func(name+"_build_object", anything).Variadic().Returns(t, define.WritingAs(asMembers, buildObject)).
		Bind(define.BindWriting).SeesNulls().Doc("An object of alternating keys and values.")
	s.Func(name+"_object", define.TextArray).Returns(t, define.Of0(objectOfTexts)).
		Doc("An object of an array of alternating keys and values, or of an array of each.")
	s.Func(name+"_object", define.TextArray, define.TextArray).Returns(t, define.Of0(objectOfTexts))
	s.Func(name+"_strip_nulls", t).Returns(t, define.Of0(func(r *define.Row) string {
		return result(r, appendWithoutNulls(r.Buffer(), readable(r)))
	})).Doc("Removes the members whose value is null, at every level.")
}

func rowToJSON(b *define.Builder, args []expr.Expr) expr.Expr {
	if t := args[0].Type(); t.Kind != vector.Struct && !expr.IsNullConstant(args[0]) {
		return b.Check(nil, sqlerr.New(sqlerr.UndefinedFunction, "function row_to_json(%s) does not exist", expr.TypeName(t)).WithHint("Use to_json."))
	}
	return b.Call("to_json", args...)
}

// separate puts a comma after any earlier member of the container that b ends in.
func separate(b []byte, comma string) []byte {
	if last := b[len(b)-1]; last == '[' || last == '{' {
		return b
	}
	return append(b, comma...)
}

func buildArray(r *define.Row, write define.Writer) string {
	b := append(r.Buffer(), '[')
	for i := range r.Args {
		b = write(separate(b, ", "), i)
	}
	return result(r, append(b, ']'))
}

func buildObject(r *define.Row, write define.Writer) string {
	b := append(r.Buffer(), '{')
	for i := 0; i < len(r.Args); i += 2 {
		switch key := r.Args[i].Type; {
		case i+1 == len(r.Args):
			r.Fail(sqlerr.InvalidParameterValue, "argument list must have even number of elements")
		case r.IsNull(i):
			r.Fail(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		case key.IsNested() || key.Kind == vector.JSON:
			r.Fail(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
		default:
			b = write(append(write(separate(b, ", "), i), " : "...), i+1)
		}
	}
	return result(r, append(b, '}'))
}

func objectOfTexts(r *define.Row) string {
	keys := r.List(0)
	values := r.List(len(r.Args) - 1)
	stride := 3 - len(r.Args)
	if keys.Len() != values.Len() || keys.Len()%stride != 0 {
		r.Fail(sqlerr.ArraySubscriptError, "the numbers of keys and values differ")
		return ""
	}
	b := append(r.Buffer(), '{')
	write := text.NewJSONFormatter(define.Text, text.Options{})
	for i := 0; i < keys.Len(); i += stride {
		if keys.Values.IsNull(keys.From + i) {
			r.Fail(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		}
		b = append(write(separate(b, ", "), keys.Values, keys.From+i), " : "...)
		b = write(b, values.Values, values.From+i+stride-1)
	}
	return result(r, append(b, '}'))
}

func appendWithoutNulls(b []byte, doc string) []byte {
	switch {
	case jsontext.IsObject(doc):
		b = append(b, '{')
		for key, value := range jsontext.Members(doc) {
			if value != "null" {
				b = appendWithoutNulls(append(jsontext.AppendQuoted(separate(b, ","), key), ':'), value)
			}
		}
		return append(b, '}')
	case jsontext.IsArray(doc):
		b = append(b, '[')
		for element := range jsontext.Elements(doc) {
			b = appendWithoutNulls(separate(b, ","), element)
		}
		return append(b, ']')
	case jsontext.IsString(doc):
		return jsontext.AppendQuoted(b, jsontext.Unquote(doc))
	}
	return append(b, doc...)
}

func array(elements []string) string {
	return string(jsonvalue.AppendArray(nil, slices.Values(elements)))
}

func object(pairs []jsontext.Pair) string { return string(jsonvalue.AppendObject(nil, pairs)) }

func defineEditing(s *define.Set) {
	t, path := vector.JSONBType, define.TextArray
	s.Func("||", t, t).Returns(t, define.Pure2(concatenate)).Infallible().Doc("Merges objects, or concatenates arrays.")
	s.Func("-", t, define.Text).Returns(t, define.Of2(func(r *define.Row, doc, key string) string { return withoutKeys(r, doc, []string{key}) })).
		Doc("Removes keys or string elements, or the element at an index.")
	s.Func("-", t, path).Returns(t, define.Of1(func(r *define.Row, doc string) string { return withoutKeys(r, doc, texts(r.List(1))) }))
	s.Func("-", t, define.Int).Returns(t, define.Of0(func(r *define.Row) string {
		return edit{Row: r}.apply(expect(r, document(r, 0), "[]"), []string{strconv.Itoa(int(define.Arg[int32](r, 1)))})
	}))
	s.Func("#-", t, path).Returns(t, editing(func(r *define.Row) edit { return edit{Row: r} })).Doc("Removes what lies at a path.")
	s.Func("jsonb_set", t, path, t, define.Bool).Returns(t, editing(func(r *define.Row) edit {
		return edit{Row: r, value: document(r, 2), create: define.Arg[bool](r, 3)}
	})).Defaults(vector.BoolValue(true)).Doc("Replaces what lies at a path, or adds it unless the fourth argument is false.").
		Example(`jsonb_set('{"a": 1}', '{b}', '2')`)
	s.Func("jsonb_insert", t, path, t, define.Bool).Returns(t, editing(func(r *define.Row) edit {
		return edit{Row: r, value: document(r, 2), create: true, insert: true, after: define.Arg[bool](r, 3)}
	})).Defaults(vector.BoolValue(false)).Doc("Inserts before the element at a path, or after it if the fourth argument is true.")
	s.Func("jsonb_pretty", t).Returns(define.Text, define.Of1(func(r *define.Row, doc string) string {
		return r.Keep(appendIndented(r.Buffer(), doc, "\n"))
	})).Infallible().Doc("Indented text.")
}

// appendIndented starts each line that it adds with the margin, which begins with a newline.
func appendIndented(b []byte, doc, margin string) []byte {
	if jsontext.IsScalar(doc) {
		return append(b, doc...)
	}
	inner := margin + "    "
	b = append(b, doc[0])
	if jsontext.IsObject(doc) {
		for key, value := range jsontext.Members(doc) {
			b = appendIndented(append(jsontext.AppendQuoted(append(separate(b, ","), inner...), key), ": "...), value, inner)
		}
	} else {
		for element := range jsontext.Elements(doc) {
			b = appendIndented(append(separate(b, ","), inner...), element, inner)
		}
	}
	return append(append(b, margin...), doc[len(doc)-1])
}

// asElements takes anything but an array for an array of itself.
func asElements(doc string) iter.Seq[string] {
	if jsontext.IsArray(doc) {
		return jsontext.Elements(doc)
	}
	return slices.Values([]string{doc})
}

func concatenate(a, b string) string {
	if jsontext.IsObject(a) && jsontext.IsObject(b) {
		return object(append(jsontext.Pairs(a), jsontext.Pairs(b)...))
	}
	return array(slices.AppendSeq(slices.Collect(asElements(a)), asElements(b)))
}

func withoutKeys(r *define.Row, doc string, keys []string) string {
	if jsontext.IsObject(doc) {
		return object(slices.DeleteFunc(jsontext.Pairs(doc), func(p jsontext.Pair) bool { return slices.Contains(keys, p.Key) }))
	}
	return array(slices.DeleteFunc(slices.Collect(jsontext.Elements(expect(r, doc, "[]"))), func(element string) bool {
		return jsontext.IsString(element) && slices.Contains(keys, jsontext.Unquote(element))
	}))
}

// edit is a change at the end of a path. An empty value removes what is there.
type edit struct {
	*define.Row
	value                 string
	create, insert, after bool
}

func editing(describe func(*define.Row) edit) expr.KernelMaker {
	return define.Of1(func(r *define.Row, doc string) string {
		path := texts(r.List(1))
		if jsontext.IsScalar(doc) {
			r.Fail(sqlerr.InvalidParameterValue, "cannot change a path in a scalar")
		} else if len(path) < r.List(1).Len() {
			r.Fail(sqlerr.NullValueNotAllowed, "path element is null")
		}
		if change := describe(r); change.create || doc != "[]" {
			return change.apply(doc, path)
		}
		return doc
	})
}

func (e edit) apply(doc string, path []string) string {
	switch {
	case len(path) == 0 || jsontext.IsScalar(doc):
		return doc
	case jsontext.IsArray(doc):
		return array(e.applyToElements(slices.Collect(jsontext.Elements(doc)), path))
	}
	pairs := jsontext.Pairs(doc)
	switch at, last := slices.IndexFunc(pairs, func(p jsontext.Pair) bool { return p.Key == path[0] }), len(path) == 1; {
	case at < 0 && last && e.create:
		pairs = append(pairs, jsontext.Pair{Key: path[0], Value: e.value})
	case at < 0:
	case !last:
		pairs[at].Value = e.apply(pairs[at].Value, path[1:])
	case e.insert:
		e.Fail(sqlerr.InvalidParameterValue, "cannot replace existing key")
	case e.value == "":
		pairs = slices.Delete(pairs, at, at+1)
	default:
		pairs[at].Value = e.value
	}
	return object(pairs)
}

func (e edit) applyToElements(elements, path []string) []string {
	at, ok := parseIndex(path[0])
	if !ok {
		e.Fail(sqlerr.InvalidTextRepresentation, "path element is not an integer: %q", path[0])
	}
	if at < 0 {
		at += len(elements)
	}
	switch exists, last := at >= 0 && at < len(elements), len(path) == 1; {
	case last && (e.insert || e.create && !exists):
		if e.after && exists {
			at++
		}
		return slices.Insert(elements, min(max(at, 0), len(elements)), e.value)
	case !exists:
	case !last:
		elements[at] = e.apply(elements[at], path[1:])
	case e.value == "":
		return slices.Delete(elements, at, at+1)
	default:
		elements[at] = e.value
	}
	return elements
}
