package deltasql

import (
	"context"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/vector"
)

const rowsPerFetch = 4 * vector.DefaultBatchRows

// stream pulls a portal's rows, some thousands or some megabytes at a time.
type stream struct {
	ctx    context.Context
	conn   *conn
	portal *engine.Portal
	fields []vector.Field
	batch  *vector.Batch
	ended  bool
}

// stream fetches the first rows at once, so that a failing query fails its call.
func (c *conn) stream(ctx context.Context, portal *engine.Portal, err error) (*stream, error) {
	if err != nil {
		return nil, c.finish(ctx, err)
	}
	s := &stream{ctx: ctx, conn: c, portal: portal, batch: &vector.Batch{}}
	return s, s.fetch()
}

func (s *stream) fetch() error {
	s.batch.Clear()
	if s.ended {
		return nil
	}
	outcome, err := s.portal.Run(s.ctx, engine.Step{MaxRows: rowsPerFetch, Last: true}, s)
	s.ended = !outcome.Suspended
	return s.conn.finish(s.ctx, err)
}

func (s *stream) Columns(columns []engine.Column) error {
	if s.fields == nil {
		s.fields = engine.Fields(columns)
		s.batch = vector.NewBatch(vector.Types(s.fields))
	}
	return nil
}

func (s *stream) Rows(batch *vector.Batch) error {
	s.batch.Append(batch)
	if s.batch.Filled() >= vector.BatchBytes {
		return engine.ErrEnough
	}
	return nil
}

func (s *stream) close() error {
	if s.ended {
		return nil
	}
	s.ended = true
	s.portal.Close()
	return s.conn.finish(s.ctx, s.conn.session.Sync(context.WithoutCancel(s.ctx)))
}
