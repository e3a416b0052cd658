package server

import (
	"encoding/binary"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const flushThreshold = 64 << 10

// send queues a message. After a failure nothing more is written, and flush reports it.
func (c *conn) send(message pgproto3.BackendMessage) {
	if out, err := message.Encode(c.out); err != nil {
		c.writeFailure = err
	} else {
		c.out = out
	}
}

func (c *conn) flush() error {
	if c.writeFailure == nil && len(c.out) > 0 {
		deadline := time.Now().Add(stallTimeout)
		if c.ctx.Err() != nil {
			deadline = time.Now().Add(farewellTimeout)
		}
		_ = c.socket.SetWriteDeadline(deadline)
		_, c.writeFailure = c.socket.Write(c.out)
	}
	c.out = c.out[:0]
	if cap(c.out) > 16*flushThreshold {
		c.out = nil
	}
	return c.writeFailure
}

func (c *conn) flushIfFull() error {
	if len(c.out) < flushThreshold {
		return c.writeFailure
	}
	return c.flush()
}

// cString keeps users' text from ending a field early, or breaking a client's decoder.
func cString(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\0`), "\uFFFD")
}

// report builds an error or a notice. Positions are bytes here and characters on the wire.
func report(severity string, e *sqlerr.Error, statement string) pgproto3.ErrorResponse {
	response := pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: cString(e.Message), Detail: cString(e.Detail), Hint: cString(e.Hint),
		SchemaName: cString(e.Schema), TableName: cString(e.Table), ConstraintName: cString(e.Constraint),
	}
	if e.Code == sqlerr.InternalError {
		response.Detail = "" // a stack trace, which is for the log
	}
	if statement != "" && e.Position > 0 && e.Position <= len(statement)+1 {
		response.Position = int32(utf8.RuneCountInString(statement[:e.Position-1]) + 1)
	}
	if e.Message == engine.ResultTypeChanged {
		response.Routine = "RevalidateCachedQuery" // by which JDBC knows to prepare again
	}
	return response
}

func (c *conn) sendNotices() {
	for _, notice := range c.session.TakeNotices() {
		response := pgproto3.NoticeResponse(report(notice.Severity, notice.Error, ""))
		c.send(&response)
	}
}

func (c *conn) sendError(err error, statement string) {
	c.session.Fail(c.ctx)
	c.sendNotices()
	// A terminated connection is told why once, as it closes.
	if e := sqlerr.From(err); c.ctx.Err() == nil || e.Code == sqlerr.TransactionResolutionUnknown {
		response := report("ERROR", e, statement)
		c.send(&response)
	}
}

func (c *conn) sendDescription(columns []engine.Column) {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(cString(column.Name)), TableOID: column.TableOID, TableAttributeNumber: column.Number,
			DataTypeOID: pg.OID(column.Type), DataTypeSize: pg.Size(column.Type), TypeModifier: pg.Modifier(column.Type),
		}
		if column.Binary {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.send(&pgproto3.RowDescription{Fields: fields})
}

// rowWriter is the engine's Receiver that encodes DataRow messages straight into the buffer.
type rowWriter struct {
	*conn
	describe bool
	columns  []engine.Column
	encoders []pg.Encoder
}

func (w *rowWriter) Columns(columns []engine.Column) error {
	if w.describe {
		w.sendDescription(columns)
	}
	types := make([]*vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	options := w.session.TextOptionsFor(types)
	w.columns = columns
	w.encoders = make([]pg.Encoder, len(columns))
	for i, column := range columns {
		if column.Binary {
			w.encoders[i] = pg.NewBinaryEncoder(column.Type, options)
		} else {
			w.encoders[i] = pg.NewTextEncoder(column.Type, options)
		}
	}
	return nil
}

func (w *rowWriter) Rows(batch *vector.Batch) error {
	for i, column := range w.columns {
		if !column.Binary {
			continue
		}
		if err := pg.CheckBinary(column.Name, batch.Columns[i], batch.Rows); err != nil {
			return err
		}
	}
	for row := range batch.Rows {
		start := len(w.out) + 1
		out := binary.BigEndian.AppendUint16(append(w.out, 'D', 0, 0, 0, 0), uint16(len(w.encoders)))
		for i, encoder := range w.encoders {
			out = encoder.AppendField(out, batch.Columns[i], row)
		}
		binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start))
		w.out = out
		if err := w.flushIfFull(); err != nil {
			return lost(err)
		}
	}
	return nil
}

func lost(err error) error {
	return sqlerr.New(sqlerr.ConnectionFailure, "connection to the client was lost: %w", err)
}
