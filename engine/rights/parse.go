package rights

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// listItem matches up to the next comma outside double quotes.
var listItem = regexp.MustCompile(`^(?:[^,"]|"[^"]*")*`)

var quotedName = regexp.MustCompile(`^"((?:[^"]|"")+)"$`)

// ParseSchemas reads lists of schemas, separated by commas. A right matches a
// name exactly, so what looks like more than a schema's name must be quoted.
func ParseSchemas(lists []string) ([]string, error) {
	var schemas []string
	for _, rest := range lists {
		for more := true; more; {
			item := listItem.FindString(rest)
			rest, more = strings.CutPrefix(rest[len(item):], ",")
			if !more {
				item += rest // from a quote that is not closed
			}
			schema, err := parseSchema(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			schemas = append(schemas, schema)
		}
	}
	return schemas, nil
}

func parseSchema(written string) (string, error) {
	if written == Everywhere {
		return written, nil
	}
	if match := quotedName.FindStringSubmatch(written); match != nil && match[1] != Everywhere {
		return strings.ReplaceAll(match[1], `""`, `"`), nil
	}
	const quoting = "If a schema has exactly this name, put it in double quotes."
	switch {
	case written == "" || written == `""`:
		return "", sqlerr.New(sqlerr.InvalidName, "a schema's name is empty")
	case strings.ContainsAny(written, "/\\:"):
		return "", sqlerr.Unsupported("a right to the path %q", written).WithHint("Rights go by schema, and * also covers the --allow prefixes.")
	case strings.Contains(written, "."):
		return "", sqlerr.Unsupported("a right to the table %q", written).WithHint("Rights go by schema. " + quoting)
	case strings.ContainsAny(written, "*?%"):
		return "", sqlerr.Unsupported("the pattern %q", written).WithHint("List the schemas, or give * alone for all.")
	case strings.ContainsAny(written, "\"'`;") || strings.ContainsFunc(written, unicode.IsSpace):
		return "", sqlerr.New(sqlerr.InvalidName, "%q is not one schema's name", written).WithHint("Separate names with commas. " + quoting)
	case strings.ContainsFunc(written, func(r rune) bool { return 'A' <= r && r <= 'Z' }):
		return "", sqlerr.New(sqlerr.InvalidName, "%q has capitals, which SQL folds in a name without quotes", written).
			WithHint("Write it in lower case. " + quoting)
	}
	return written, nil
}
