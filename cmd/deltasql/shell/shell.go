// Package shell runs SQL from a script or a terminal, and shows the results.
//
// Results go to Config.Out and everything else to Config.Err, so that output can
// be piped. Only a terminal gets tables cut to its width, and a progress bar.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"time"

	"golang.org/x/term"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// Config says where a shell reads and writes.
type Config struct {
	User string
	// Format is "table", "csv" or "json".
	Format    string
	Variables map[string]string
	In        io.Reader
	Out, Err  io.Writer
}

type shell struct {
	Config
	engine  *engine.Engine
	session *engine.Session
	out     *bufio.Writer

	interactive, expanded, timing bool
	// pending is the input that has not been run, and line its first line's number.
	pending string
	line    int
	// includeDepth counts the scripts that \i has open.
	includeDepth int
	// scriptIsInput means that Config.In has been read as the script.
	scriptIsInput bool
}

var (
	errQuit = errors.New("quit")
	// errShown is a failure that the user has been told of.
	errShown = errors.New("failed")
)

// Run runs a script or, if that is nil, Config.In, and reports whether all of it
// succeeded. A script stops at its first error. A terminal gets a prompt.
func Run(e *engine.Engine, config Config, script io.Reader) bool {
	s := &shell{Config: config, engine: e, out: bufio.NewWriter(config.Out), line: 1}
	s.Variables = map[string]string{}
	maps.Copy(s.Variables, config.Variables)
	err := s.run(script)
	if err != nil && !errors.Is(err, errQuit) && !errors.Is(err, errShown) {
		s.showError(err, "", 0)
	}
	return err == nil || errors.Is(err, errQuit)
}

func (s *shell) run(script io.Reader) (err error) {
	if err := s.setFormat(s.Format); err != nil {
		return err
	}
	s.session, err = s.engine.Connect(engine.SessionConfig{User: s.User, Rights: rights.Rights{Admin: true}, Copy: s})
	if err != nil {
		return err
	}
	defer s.close()
	if script == nil && s.In == os.Stdin && isTerminal(os.Stdin) && isTerminal(s.Out) {
		return s.converse()
	}
	s.scriptIsInput = script == nil || script == s.In
	if s.scriptIsInput {
		script = s.In
	}
	return s.runScript(script)
}

func (s *shell) close() {
	if s.session.Status() != engine.Idle {
		fmt.Fprintln(s.Err, "WARNING: the open transaction was rolled back")
	}
	s.session.Close()
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalWidth is 0 for anything but a terminal.
func terminalWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// execute runs one statement, and shows its result or its error.
func (s *shell) execute(statement string, line int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	started := time.Now()
	parsed, err := s.session.Parse(statement)
	if err != nil {
		s.session.Fail(ctx)
	}
	for i := 0; err == nil && i < len(parsed); i++ {
		err = s.show(ctx, parsed[i])
	}
	if err != nil {
		s.showError(err, statement, line)
		err = errShown
	}
	if s.timing {
		fmt.Fprintf(s.Err, "Time: %.1f ms\n", time.Since(started).Seconds()*1000)
	}
	return err
}

func (s *shell) show(ctx context.Context, statement sql.Parsed) error {
	bar := s.startProgress()
	defer bar.stop()
	s.out.Reset(afterProgress{s.Out, bar})
	result := s.newPrinter()
	outcome, err := s.session.Start(statement, nil).Run(ctx, engine.Step{Last: true}, result)
	bar.stop()
	for _, notice := range s.session.TakeNotices() {
		s.showMessage(notice.Severity, notice.Error)
		s.showAdvice(notice.Error)
	}
	if err != nil {
		// A header alone would look like an empty result.
		if result.rows > 0 {
			s.out.Flush()
		}
		return err
	}
	copying, isCopy := statement.Statement.(*sql.Copy)
	hasOutput := result.finish() || isCopy && !copying.From && copying.Path == ""
	if !hasOutput && (s.interactive || s.Format == formatTable) {
		fmt.Fprintln(s.out, outcome.Tag)
	}
	if err := s.out.Flush(); err != nil {
		return sqlerr.New(sqlerr.IOError, "could not write the result: %w", err)
	}
	return nil
}
