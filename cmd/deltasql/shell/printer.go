package shell

import (
	"bufio"
	"bytes"
	"fmt"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/format/json"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	formatTable = "table"
	formatCSV   = "csv"
	formatJSON  = "json"
)

// layout writes rows in one format. The writer keeps its first error, so only
// row has to return it, to stop a query that nobody reads.
type layout interface {
	row(batch *vector.Batch, row int) error
	end()
}

// printer is the engine.Receiver of one statement.
type printer struct {
	shell   *shell
	options text.Options
	layout  layout
	rows    int
}

func (s *shell) newPrinter() *printer { return &printer{shell: s, options: s.session.TextOptions()} }

func (p *printer) Columns(columns []engine.Column) error {
	fields := engine.Fields(columns)
	s := p.shell
	switch s.Format {
	case formatCSV:
		encoder := csv.NewEncoder(fields, csv.EncoderOptions{Dialect: csv.DialectOf(csv.Files), Text: p.options})
		p.layout = csvLayout{s.out, encoder}
		_, err := s.out.Write(encoder.AppendHeader(nil))
		return err
	case formatJSON:
		p.layout = &jsonLayout{out: s.out, encoder: json.NewEncoder(fields, p.options)}
		return s.out.WriteByte('[')
	}
	p.layout = newTable(s.out, fields, p.options, terminalWidth(s.Out), s.expanded)
	return nil
}

func (p *printer) Rows(batch *vector.Batch) (err error) {
	p.rows += batch.Rows
	for row := 0; err == nil && row < batch.Rows; row++ {
		err = p.layout.row(batch, row)
	}
	return err
}

// finish ends the result, and reports whether there was one.
func (p *printer) finish() bool {
	if p.layout != nil {
		p.layout.end()
	}
	return p.layout != nil
}

type csvLayout struct {
	out     *bufio.Writer
	encoder *csv.Encoder
}

func (l csvLayout) row(batch *vector.Batch, row int) error {
	_, err := l.out.Write(l.encoder.AppendRow(l.out.AvailableBuffer(), batch, row))
	return err
}

func (csvLayout) end() {}

// jsonLayout writes an array, with an object on each line.
type jsonLayout struct {
	out       *bufio.Writer
	encoder   *json.Encoder
	separator string
}

func (l *jsonLayout) row(batch *vector.Batch, row int) error {
	line := l.encoder.AppendRow(append(l.out.AvailableBuffer(), l.separator...), batch, row)
	_, err := l.out.Write(bytes.TrimSuffix(line, []byte("\n")))
	l.separator = ",\n "
	return err
}

func (l *jsonLayout) end() { fmt.Fprintln(l.out, "]") }
