// Package shell runs SQL from a script or a terminal, and shows the results.
package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/deltasql/deltasql/internal/engine"
	"github.com/deltasql/deltasql/internal/engine/rights"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// Config says where a shell reads and writes.
type Config struct {
	User      string
	Format    string
	Variables map[string]string
	In        io.Reader
	Out, Err  io.Writer
}

// Run runs a script, or Config.In if that is nil, and reports whether all of it succeeded.
func Run(e *engine.Engine, config Config, script io.Reader) bool {
	err := run(e, config, cmp.Or(script, config.In))
	if err != nil {
		failure := sqlerr.From(err)
		fmt.Fprintf(config.Err, "ERROR %s: %s\n%s%s\n", failure.Code, failure.Message, failure.Detail, failure.Hint)
	}
	return err == nil
}

func run(e *engine.Engine, config Config, script io.Reader) error {
	if config.Format != "table" {
		return sqlerr.Unsupported("format %q", config.Format)
	}
	source, err := io.ReadAll(script)
	if err != nil {
		return err
	}
	session, err := e.Connect(engine.SessionConfig{User: config.User, Rights: rights.Rights{Admin: true}})
	if err != nil {
		return err
	}
	defer session.Close()
	statements, err := session.Parse(sql.Substitute(string(source), config.Variables))
	for i := 0; err == nil && i < len(statements); i++ {
		var outcome engine.Outcome
		outcome, err = session.Start(statements[i], nil).Run(context.Background(), engine.Step{Last: true}, printer{config.Out, session})
		for _, notice := range session.TakeNotices() {
			fmt.Fprintf(config.Err, "%s: %s\n", notice.Severity, notice.Message)
		}
		fmt.Fprintln(config.Err, outcome.Tag)
	}
	return err
}

type printer struct {
	out     io.Writer
	session *engine.Session
}

func (p printer) Columns(columns []engine.Column) error {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	_, err := fmt.Fprintln(p.out, strings.Join(names, " | "))
	return err
}

func (p printer) Rows(batch *vector.Batch) (err error) {
	for row := 0; err == nil && row < batch.Rows; row++ {
		cells := make([]string, len(batch.Columns))
		for i, value := range batch.Row(row) {
			if cells[i] = "NULL"; !value.Null {
				cells[i] = text.Format(value, p.session.TextOptions())
			}
		}
		_, err = fmt.Fprintln(p.out, strings.Join(cells, " | "))
	}
	return err
}
