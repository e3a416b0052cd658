package deltasql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltasql/deltasql/internal/format/arrowio"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// withConn runs f with the driver's connection, which database/sql locks meanwhile.
func withConn(handle *sql.Conn, f func(c *conn) error) error {
	return handle.Raw(func(raw any) error {
		c, ok := raw.(*conn)
		if !ok {
			return publicError(sqlerr.New(sqlerr.InvalidParameterValue, "the connection belongs to another driver"))
		}
		return f(c)
	})
}

func (c *conn) arguments(values []any) ([]driver.NamedValue, error) {
	args := positional(values)
	for i := range args {
		if err := c.CheckNamedValue(&args[i]); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// QueryArrow runs a query and streams its result, which never has to fit in
// memory. Release the reader before closing the connection. Its records stay
// valid for as long as they are referenced.
func QueryArrow(ctx context.Context, connection *sql.Conn, query string, args ...any) (array.RecordReader, error) {
	reader := &recordReader{handle: connection}
	err := withConn(connection, func(c *conn) error {
		named, err := c.arguments(args)
		if err != nil {
			return err
		}
		portal, err := c.open(ctx, query, named)
		reader.stream, err = c.stream(ctx, portal, err)
		return err
	})
	if err != nil {
		return nil, err
	}
	reader.schema = arrowio.Schema(reader.stream.fields)
	reader.Retain()
	return reader, nil
}

type recordReader struct {
	handle     *sql.Conn
	stream     *stream
	schema     *arrow.Schema
	record     arrow.RecordBatch
	err        error
	references atomic.Int64
}

func (r *recordReader) Next() bool {
	if r.record != nil {
		r.err = withConn(r.handle, func(*conn) error { return r.stream.fetch() })
	}
	r.record = nil
	if r.err == nil {
		r.err = publicError(arrowio.CheckExportable(r.stream.batch.Columns))
	}
	if r.err == nil && r.stream.batch.Rows > 0 {
		r.record = arrowio.Export(r.schema, r.stream.batch)
	}
	return r.record != nil
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }
func (r *recordReader) Record() arrow.RecordBatch      { return r.record }
func (r *recordReader) Err() error                     { return r.err }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 && withConn(r.handle, func(*conn) error { return r.stream.close() }) != nil {
		r.stream.portal.Close()
	}
}
