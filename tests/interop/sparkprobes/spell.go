package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/sql"
)

// sparkOperators are the operators that Spark's parser gives another name than they are written with.
var sparkOperators = map[string]string{"#": "^", "~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}

// steadied makes a fact that can be compared out of a call whose value depends on the moment, chance or the user.
var steadied = map[string]string{
	"now": isRecent, "current_timestamp": isRecent, "transaction_timestamp": isRecent, "localtimestamp": isRecent, "current_date": isRecent,
	"uuid": "length(CAST(%s AS string))", "gen_random_uuid": "length(CAST(%s AS string))",
	"rand": "%s < 1", "random": "%s < 1", "current_user": "length(%s) > 0",
}

const (
	isRecent = "%s > '2025-01-01'"
	clock    = "now()"
)

// spell writes a call in Spark's dialect or in ours.
func spell(name string, args []sample, inSpark bool) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
		if inSpark && arg.spark != "" {
			texts[i] = arg.spark
		}
	}
	list := strings.Join(texts, ", ")
	switch {
	case name == spark.Cast || name == spark.TryCast:
		if inSpark {
			return fmt.Sprintf("%s(%s AS %s)", name, texts[0], args[1].kind.spark)
		}
		return fmt.Sprintf("%s(%s AS %s)", name, texts[0], args[1].kind.ours)
	case name == spark.Case:
		return fmt.Sprintf("CASE WHEN bool0 THEN %s WHEN bool1 THEN %s ELSE %s END", texts[0], texts[1], texts[2])
	case name == spark.In:
		return fmt.Sprintf("%s IN (%s)", texts[0], strings.Join(texts[1:], ", "))
	case name == "subscript" && len(args) == 2:
		return fmt.Sprintf("%s[%s]", texts[0], texts[1])
	case name == "like_escape" && len(args) == 2:
		return fmt.Sprintf("text0 LIKE %s ESCAPE %s", texts[0], texts[1])
	case name == "strpos" && len(args) == 2:
		return fmt.Sprintf("position(%s IN %s)", texts[1], texts[0])
	case name == "extract" && inSpark && len(args) == 2:
		return fmt.Sprintf("extract(%s FROM %s)", strings.Trim(texts[0], "'"), texts[1])
	case expr.IsOperator(name) && len(args) == 1:
		return name + " " + texts[0]
	case expr.IsOperator(name) && inSpark && sparkOperators[name] != "":
		return strings.Join(texts, " "+sparkOperators[name]+" ")
	case expr.IsOperator(name):
		return strings.Join(texts, " "+name+" ")
	}
	call := name + "(" + list + ")"
	if !inSpark {
		// Quotes keep a name such as position from its special syntax.
		call = `"` + name + `"(` + list + ")"
	}
	if slices.Contains(texts, clock) {
		return fmt.Sprintf(isRecent, call)
	}
	if fact := steadied[name]; fact != "" {
		return fmt.Sprintf(fact, call)
	}
	return call
}

func quoted(texts ...string) []sample {
	samples := make([]sample, len(texts))
	for i, text := range texts {
		samples[i] = sample{text: sql.QuoteString(text), spark: sql.QuoteSparkString(text), bound: &expr.Literal{Text: text}}
	}
	return samples
}

// constructs are the expressions that are stored without a call: constants, fields and logic.
var constructs = []string{
	"bool0 AND bool1", "bool0 OR NOT bool1", "bool0 IS NOT TRUE", "bool0 IS UNKNOWN", "int0 IS DISTINCT FROM int1",
	"struct0 IS NULL", "(struct0).a", "int0 NOT IN (1, NULL)", "int0 BETWEEN tiny0 AND big0", "text0 = ANY (ARRAY['a', ''])",
	"CASE int0 WHEN 1 THEN text0 END", "(int0, text0) < (int1, text1)", "real0 > 0.1", "double0 = 'NaN'", "dec0 >= 12.345",
	"wide0 < dec0", "bare0 <> big0", "date0 < instant0", "instant0 >= '2020-01-05 10:30:01.5+02'", "bytes0 > 'a'",
	`text0 = E'it''s \\ \n'`, "coalesce(double0, '-Infinity')", "coalesce(real0, '0.1')", "coalesce(double0, 1e-320)", "coalesce(big0, -9223372036854775808)",
	"coalesce(int0, -2147483648)", "coalesce(ints0, '{1,NULL}')", "coalesce(texts0, '{}')", "coalesce(date0, '0987-06-05')",
	`coalesce(map0, '{"a": 1, "b": null}'::json::map<text,integer>)`, "coalesce(map0, '{}'::json::map<text,integer>)",
	`coalesce(struct0, '{"a": null, "b": "x"}'::json::struct<a: integer, b: text>)`, "texts0 <> '{}'",
	"localtimestamp(3) > '2025-01-01'", "coalesce(wide0, 1234567890123456789012345678.0123456789)",
}
