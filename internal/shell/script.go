package shell

import (
	"io"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

func (s *shell) runScript(script io.Reader) error {
	source, err := io.ReadAll(script)
	if err != nil {
		return sqlerr.New(sqlerr.IOError, "could not read the script: %w", err)
	}
	s.pending = strings.TrimPrefix(string(source), "\ufeff")
	return s.runPending(true)
}

// runPending runs the whole statements and commands of the pending input, up to
// the first that fails. At the end of input, the last needs no semicolon.
func (s *shell) runPending(atEnd bool) error {
	for {
		piece := sql.Next(s.pending)
		s.consume(piece.Start)
		if s.pending == "" || !piece.Complete && !atEnd {
			return nil
		}
		line := s.line
		text := s.consume(piece.End - piece.Start)
		var err error
		if piece.Command {
			err = s.command(text, line)
		} else {
			err = s.execute(sql.Substitute(text, s.Variables), line)
		}
		if err != nil {
			return err
		}
	}
}

func (s *shell) consume(length int) string {
	text := s.pending[:length]
	s.pending, s.line = s.pending[length:], s.line+strings.Count(text, "\n")
	return text
}

// CopyIn returns the lines that follow in the script, up to \. as in a dump.
// Without such a line, the data is the standard input.
func (s *shell) CopyIn(int, bool) (io.Reader, error) {
	if s.interactive {
		return nil, sqlerr.Unsupported("COPY FROM STDIN at the prompt").WithHint("Name a file, or pipe the data to deltasql sql -c 'COPY …'.")
	}
	length := 0
	for line := range strings.Lines(s.pending) {
		if length += len(line); strings.TrimRight(line, "\r\n") == `\.` {
			return s.inlineData(length), nil
		}
	}
	if s.scriptIsInput {
		return s.inlineData(length), nil
	}
	return s.In, nil
}

func (s *shell) inlineData(length int) io.Reader {
	_, data, _ := strings.Cut(s.consume(length), "\n")
	return strings.NewReader(data)
}

// CopyOut returns the standard output.
func (s *shell) CopyOut(int, bool) (io.WriteCloser, error) { return keptOpen{s.out}, nil }

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
