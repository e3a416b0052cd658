package deltasql

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/format/arrowio"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// WriteOptions apply to one call of [Write].
type WriteOptions struct {
	// Sources are tables that the statement can name. Each is read to its end and
	// held in memory first, so that the statement can run again after a conflict.
	Sources map[string]array.RecordReader
	// AppID and AppVersion, if AppID is set, are an idempotency key: the write is
	// skipped if the table has recorded this version, or a later one, for the AppID.
	AppID      string
	AppVersion int64
	// UserMetadata labels the commit in the table's history.
	UserMetadata string
}

// WriteResult says what a write did.
type WriteResult struct {
	// Version is the table's new version, or -1 if nothing was committed.
	Version                    int64
	Inserted, Updated, Deleted int64
	// Skipped says that the idempotency key had been used before.
	Skipped bool
}

// Write runs one statement as a transaction of its own.
func Write(ctx context.Context, connection *sql.Conn, options WriteOptions, statement string, args ...any) (result WriteResult, err error) {
	sources := map[string]plan.BatchSource{}
	for name, reader := range options.Sources {
		if sources[name], err = readRecords(reader); err != nil {
			return result, publicError(fmt.Errorf("source %q: %w", name, err))
		}
	}
	err = withConn(connection, func(c *conn) error {
		if c.session.Status() != engine.Idle {
			return publicError(sqlerr.New(sqlerr.ActiveSQLTransaction, "Write cannot run inside a transaction"))
		}
		c.session.Attach(sources)
		defer c.session.Attach(nil)
		defer c.session.Settings().Restore(c.session.Settings().Snapshot())
		outcome, err := c.write(ctx, options, statement, args)
		result = WriteResult{-1, outcome.Inserted, outcome.Updated, outcome.Deleted, outcome.Commit.Skipped}
		if outcome.Commit.Committed {
			result.Version = outcome.Commit.Version
		}
		return c.finish(ctx, err)
	})
	return result, err
}

func (c *conn) write(ctx context.Context, options WriteOptions, statement string, args []any) (engine.Outcome, error) {
	chosen := map[string]string{settings.UserMetadata: options.UserMetadata}
	if options.AppID != "" {
		chosen[settings.TxnAppID] = options.AppID
		chosen[settings.TxnVersion] = strconv.FormatInt(options.AppVersion, 10)
	}
	for name, value := range chosen {
		if value == "" {
			continue
		}
		if err := c.session.Settings().Set(name, value, false); err != nil {
			return engine.Outcome{}, err
		}
	}
	named, err := c.arguments(args)
	if err != nil {
		return engine.Outcome{}, err
	}
	portal, err := c.open(ctx, statement, named)
	if err != nil {
		return engine.Outcome{}, err
	}
	return portal.Run(ctx, engine.Step{Last: true}, engine.Discard{})
}

func readRecords(reader array.RecordReader) (plan.BatchSource, error) {
	fields, err := arrowio.Fields(reader.Schema().Fields())
	if err != nil {
		return nil, err
	}
	var batches []*vector.Batch
	for reader.Next() {
		batch, err := arrowio.Import(fields, reader.RecordBatch())
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	return engine.Batches(fields, batches...), reader.Err()
}
