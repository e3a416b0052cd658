package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const help = `End a statement with a semicolon. Tab completes names, and Ctrl-C cancels.

  \d                  list tables and views
  \d NAME             describe a table or view
  \d+ NAME            the same, with its location, layout and properties
  \dt  \dv  \dn       list tables, views or schemas
  \x [on|off]         show each row as a list of whole values
  \timing [on|off]    show how long statements take
  \format FORMAT      show results as table, csv or json
  \i FILE             run a script
  \set NAME VALUE     set the value of :NAME
  \?                  show this help
  \q                  quit
`

const listRelations = `SELECT table_schema AS schema, table_name AS name,
	CASE table_type WHEN 'VIEW' THEN 'view' ELSE 'table' END AS type
	FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')`

var listings = map[string]string{
	`\d`:  listRelations + " ORDER BY 1, 2",
	`\dt`: listRelations + " AND table_type <> 'VIEW' ORDER BY 1, 2",
	`\dv`: listRelations + " AND table_type = 'VIEW' ORDER BY 1, 2",
	`\dn`: "SHOW SCHEMAS",
}

// command runs a line that begins with a backslash, and shows any error.
func (s *shell) command(text string, line int) error {
	name, argument := cutWord(strings.TrimSuffix(strings.TrimSpace(text), ";"))
	switch listing := listings[strings.TrimSuffix(name, "+")]; {
	case name == `\d+` && argument != "":
		return s.execute("DESCRIBE EXTENDED "+argument, line)
	case name == `\d` && argument != "":
		return s.execute("DESCRIBE "+argument, line)
	case listing != "" && argument == "":
		return s.execute(listing, line)
	}
	err := s.configure(name, argument)
	if err != nil && !errors.Is(err, errQuit) && !errors.Is(err, errShown) {
		s.showError(err, text, line)
		return errShown
	}
	return err
}

func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(text, " ")
	return word, strings.TrimSpace(rest)
}

func (s *shell) configure(name, argument string) error {
	switch name {
	case `\q`, `\quit`:
		return errQuit
	case `\?`, `\h`, `\help`:
		_, err := fmt.Fprint(s.Out, help)
		return err
	case `\x`:
		return s.toggle(&s.expanded, "Expanded display", argument)
	case `\timing`:
		return s.toggle(&s.timing, "Timing", argument)
	case `\format`:
		return s.setFormat(argument)
	case `\i`:
		return s.include(strings.Trim(argument, "'"))
	case `\copy`:
		return sqlerr.Unsupported(`\copy`).WithHint("COPY, without the backslash, reads and writes your own files here.")
	case `\set`:
		if variable, value := cutWord(argument); variable != "" {
			s.Variables[variable] = s.valueOf(value)
			return nil
		}
	}
	return sqlerr.New(sqlerr.SyntaxError, "invalid command %.60s", strings.TrimSpace(name+" "+argument)).WithHint(`\? lists the commands.`)
}

// valueOf reads the argument of \set: quoted text, another variable, or else the text itself.
func (s *shell) valueOf(written string) string {
	if len(written) >= 2 && written[0] == '\'' && written[len(written)-1] == '\'' {
		return strings.ReplaceAll(written[1:len(written)-1], "''", "'")
	}
	if name, isVariable := strings.CutPrefix(written, ":"); isVariable {
		if value, known := s.Variables[name]; known {
			return value
		}
	}
	return written
}

func (s *shell) toggle(setting *bool, what, argument string) error {
	if argument != "" && argument != "on" && argument != "off" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "expected on or off, not %.60q", argument)
	}
	state := "off"
	*setting = argument == "on" || argument == "" && !*setting
	if *setting {
		state = "on"
	}
	if s.interactive {
		fmt.Fprintf(s.Out, "%s is %s.\n", what, state)
	}
	return nil
}

func (s *shell) setFormat(format string) error {
	if format != formatTable && format != formatCSV && format != formatJSON {
		return sqlerr.New(sqlerr.InvalidParameterValue, "the format must be table, csv or json, not %.60q", format)
	}
	s.Format = format
	return nil
}
