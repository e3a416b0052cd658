package sql

import (
	"maps"
	"slices"
	"strings"
)

// KeywordCategory is where a keyword may serve as a name, by the letters of
// pg_get_keywords. Unreserved words, which serve anywhere, are not listed.
type KeywordCategory byte

// The categories of keyword.
const (
	Reserved         KeywordCategory = 'R'
	FunctionNameOnly KeywordCategory = 'T'
	ColumnNameOnly   KeywordCategory = 'C'
)

// Keyword is a word that needs quotes in some places.
type Keyword struct {
	Word     string
	Category KeywordCategory
}

// Keywords lists the words that need quotes in some places, in order.
func Keywords() []Keyword {
	var list []Keyword
	for _, word := range slices.Sorted(maps.Keys(keywords)) {
		list = append(list, Keyword{word, keywords[word]})
	}
	return list
}

var keywords = categorize(map[KeywordCategory]string{
	Reserved: `all analyse analyze and any array as asc asymmetric both case cast check collate column
		constraint create current_catalog current_date current_role current_time current_timestamp
		current_user default deferrable desc distinct do else end except false fetch for foreign from grant
		group having in initially intersect into lateral leading limit localtime localtimestamp not null
		offset on only or order placing primary references returning select session_user some symmetric
		system_user table then to trailing true union unique user using variadic when where window with`,
	FunctionNameOnly: `authorization binary collation concurrently cross current_schema freeze full ilike inner
		is isnull join left like natural notnull outer overlaps right similar tablesample verbose`,
	ColumnNameOnly: `between bigint bit boolean char character coalesce dec decimal exists extract float
		greatest grouping inout int integer interval json_array json_arrayagg json_object json_objectagg
		least national nchar none normalize nullif numeric out overlay position precision real row setof
		smallint substring time timestamp treat trim values varchar xmlattributes xmlconcat xmlelement
		xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`,
})

// sparkReserved holds the only words that Spark never reads as a column.
var sparkReserved = wordSet("and or not case when then else end null true false")

// clauseWords end a select item, so they name a column only after AS.
var clauseWords = wordSet(`array as create except fetch for from grant group having intersect into
	limit offset on order returning to union where window with`)

// operandWords are the reserved words that can begin an expression.
var operandWords = wordSet(`array case cast collation current_catalog current_date current_role current_schema
	current_time current_timestamp current_user false left localtime localtimestamp not null right
	session_user system_user true user`)

func categorize(lists map[KeywordCategory]string) map[string]KeywordCategory {
	categories := map[string]KeywordCategory{}
	for category, words := range lists {
		for word := range strings.FieldsSeq(words) {
			categories[word] = category
		}
	}
	return categories
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
