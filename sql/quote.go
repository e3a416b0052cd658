package sql

import "strings"

// QuoteIdent quotes a name if it needs it, as PostgreSQL's quote_ident does.
func QuoteIdent(name string) string {
	plain := name != "" && !isDigit(name[0]) && keywords[name] == 0 &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain {
		return name
	}
	return enclose(name, `"`)
}

// QuoteString writes text as a string literal.
func QuoteString(text string) string { return enclose(text, "'") }

// QuoteSparkIdent writes a name for Spark to read.
func QuoteSparkIdent(name string) string { return enclose(name, "`") }

var sparkEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// QuoteSparkString writes text as a string literal for Spark to read.
func QuoteSparkString(text string) string { return "'" + sparkEscaper.Replace(text) + "'" }

func enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}
