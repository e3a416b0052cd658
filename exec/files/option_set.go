package files

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// optionSynonyms are the names that Spark and DuckDB give the same options.
var optionSynonyms = map[string]string{
	"sep": "delimiter", "delim": "delimiter", "nullstr": "null", "nullvalue": "null", "dateformat": "date_format",
	"all_varchar": "all_text", "charset": "encoding", "codec": "compression",
}

// optionSet hands out options by name. It keeps the first error, and knows
// which names were asked for, so that finish can refuse the others.
type optionSet struct {
	unread map[string]sql.Option
	known  []string
	err    error
}

func newOptionSet(list []sql.Option) *optionSet {
	set := &optionSet{unread: map[string]sql.Option{}}
	for _, option := range list {
		if name, ok := optionSynonyms[option.Name]; ok {
			option.Name = name
		}
		if _, repeated := set.unread[option.Name]; repeated {
			set.fail(option, sqlerr.New(sqlerr.SyntaxError, `option "%s" is given twice`, option.Name))
		}
		set.unread[option.Name] = option
	}
	return set
}

func (s *optionSet) fail(option sql.Option, err error) {
	if s.err == nil {
		s.err = sqlerr.From(err).At(option.Position())
	}
}

func (s *optionSet) invalid(option sql.Option, expected string) {
	s.fail(option, sqlerr.New(sqlerr.InvalidParameterValue, `option "%s" must be %s, not %.60q`, option.Name, expected, option.Value()))
}

// refuse notes options that do not go together.
func (s *optionSet) refuse(problem string) {
	if s.err == nil {
		s.err = sqlerr.New(sqlerr.InvalidParameterValue, "%s", problem)
	}
}

func (s *optionSet) take(name string) (sql.Option, bool) {
	s.known = append(s.known, name)
	option, given := s.unread[name]
	delete(s.unread, name)
	return option, given
}

// optionalFlag returns nil if the option is not given.
func (s *optionSet) optionalFlag(name string) *bool {
	option, given := s.take(name)
	if !given {
		return nil
	}
	if value := strings.ToLower(option.Value()); value == "t" || value == "f" {
		return new(value == "t")
	}
	value, err := option.Bool()
	if err != nil {
		s.fail(option, err)
	}
	return &value
}

func (s *optionSet) flag(name string) bool { return valueOr(s.optionalFlag(name), false) }

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func (s *optionSet) list(name string) []string {
	option, given := s.take(name)
	if given && len(option.Values) == 0 {
		s.fail(option, sqlerr.New(sqlerr.SyntaxError, `option "%s" needs a value`, name))
	}
	return option.Values
}

// choice returns one of the choices in lower case, or "".
func (s *optionSet) choice(name string, choices ...string) string {
	option, given := s.take(name)
	value := strings.ToLower(option.Value())
	if given && !slices.Contains(choices, value) {
		s.invalid(option, "one of '"+strings.Join(choices, "', '")+"'")
	}
	return value
}

// character returns an option of one byte, which is 0 if it is given as empty.
func (s *optionSet) character(name string) *byte {
	option, given := s.take(name)
	switch value := option.Value(); {
	case !given:
		return nil
	case value == `\t`:
		return new(byte('\t'))
	case value == "" && name != "delimiter":
		return new(byte)
	case len(value) == 1 && value != "\n" && value != "\r":
		return new(value[0])
	}
	s.invalid(option, "a single one-byte character")
	return nil
}

func (s *optionSet) count(name string) *int {
	option, given := s.take(name)
	if !given {
		return nil
	}
	n, err := strconv.Atoi(option.Value())
	if err != nil || n < 0 {
		s.invalid(option, "a whole number")
	}
	return &n
}

// parsed returns what parse makes of an option's value, or the zero value.
func parsed[T any](s *optionSet, name string, parse func(string) (T, error)) (value T) {
	option, given := s.take(name)
	if !given {
		return value
	}
	value, err := parse(option.Value())
	if err != nil {
		s.fail(option, err)
	}
	return value
}

// finish returns the first error, or refuses an option that nothing asked for.
func (s *optionSet) finish(f format) error {
	for _, name := range slices.Sorted(maps.Keys(s.unread)) {
		slices.Sort(s.known)
		s.fail(s.unread[name], sqlerr.New(sqlerr.SyntaxError, `option "%s" not recognized`, name).
			WithHint("The options here, for format %s, are: %s.", f, strings.Join(s.known, ", ")))
	}
	return s.err
}
