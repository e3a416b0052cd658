// Package spark runs jobs through Spark Connect. It is the only user of the
// client library, which its makers call experimental, and only the server imports it.
package spark

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/apache/spark-connect-go/spark/client/channel"
	"github.com/apache/spark-connect-go/spark/sparkerrors"
	connect "github.com/apache/spark-connect-go/spark/sql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// setupTimeout bounds the start of a session, which is also the test of whether the cluster lives.
const setupTimeout = time.Minute

// Client is a remote.Runner. Its sessions share one connection.
type Client struct {
	channel.Builder
	connection *grpc.ClientConn
}

// NewClient checks an sc:// address. It connects when a job first needs it.
func NewClient(address string) (*Client, error) {
	builder, err := channel.NewBuilder(address)
	if err != nil {
		// The library's message would repeat the address, and any token in it.
		return nil, errors.New("the address must be like sc://HOST:PORT")
	}
	connection, err := builder.Build(context.Background())
	return &Client{builder, connection}, err
}

// Build lends the library the shared connection, since its sessions never close theirs.
func (c *Client) Build(context.Context) (*grpc.ClientConn, error) { return c.connection, nil }

// Close ends the connection.
func (c *Client) Close() error { return c.connection.Close() }

// Run implements remote.Runner.
func (c *Client) Run(ctx context.Context, job remote.Job, emit command.Emit) error {
	session, err := c.open(ctx, job.Settings)
	if err != nil {
		return failure(ctx, err)
	}
	defer c.release(ctx, session)
	if job.Write == "" {
		return c.query(ctx, session, job, emit)
	}
	if _, err = session.Sql(ctx, job.Write); refusal(err) != nil {
		return refusal(err)
	}
	if err == nil {
		err = c.query(ctx, session, job, emit)
	}
	if err != nil {
		return sqlerr.New(sqlerr.TransactionResolutionUnknown, "it is unknown whether Spark committed the write: %v", failure(ctx, err)).
			WithHint("See DESCRIBE HISTORY before running it again.")
	}
	return nil
}

func (c *Client) open(ctx context.Context, settings map[string]string) (connect.SparkSession, error) {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	session, err := connect.NewSessionBuilder().WithChannelBuilder(c).Build(ctx)
	for name, value := range settings {
		if err == nil {
			err = session.Config().Set(ctx, name, value)
		}
	}
	return session, err
}

// refusal returns Spark's own verdict on a statement, or nil if there was none.
func refusal(err error) error {
	answer, ok := errors.AsType[*sparkerrors.SparkError](err)
	if !ok || answer.Code != codes.Internal || answer.Reason == "" {
		return nil
	}
	code := sqlerr.Code(answer.SqlState)
	switch {
	case strings.Contains(answer.Reason, "Concurrent"):
		code = sqlerr.SerializationFailure
	case len(code) != len(sqlerr.IOError):
		code = sqlerr.IOError
	}
	message, _, _ := strings.Cut(answer.Message, "\n")
	return sqlerr.New(code, "Spark: %s", message)
}

func failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return sqlerr.From(context.Cause(ctx))
	}
	if answer := refusal(err); answer != nil {
		return answer
	}
	if cause, ok := errors.AsType[*sparkerrors.SparkError](err); ok {
		err = cause // without the library's copy of the statement
	}
	return sqlerr.New(sqlerr.ConnectionFailure, "could not reach the Spark cluster: %v", err)
}
