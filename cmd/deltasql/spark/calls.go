package spark

import (
	"bytes"
	"context"
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/spark-connect-go/spark/sparkerrors"
	connect "github.com/apache/spark-connect-go/spark/sql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/internal/format/arrowio"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// The library can neither end a session nor hand out a result in parts, so those calls are made here.
const (
	service        = "/spark.connect.SparkConnectService/"
	releaseTimeout = 5 * time.Second
	// maxReplyBytes is Spark's own default limit on a message.
	maxReplyBytes = 128 << 20
)

// message is one of the library's, whose Go types it keeps to itself.
type message struct{ protoreflect.Message }

func newMessage(name protoreflect.FullName) message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName("spark.connect." + name)
	if err != nil {
		panic(err) // The library registers them all as the program starts.
	}
	return message{kind.New()}
}

func (m message) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

// part returns a nested message, which it adds if need be.
func (m message) part(name protoreflect.Name) message {
	return message{m.Mutable(m.field(name)).Message()}
}

func (m message) setText(name protoreflect.Name, text string) {
	m.Set(m.field(name), protoreflect.ValueOfString(text))
}

// newRequest returns a request within a session, and the context to send it in.
func (c *Client) newRequest(ctx context.Context, name protoreflect.FullName, session connect.SparkSession) (context.Context, message) {
	request := newMessage(name)
	request.setText("session_id", reflect.ValueOf(session).Elem().FieldByName("sessionId").String())
	request.setText("client_type", c.UserAgent())
	request.part("user_context").setText("user_id", c.User())
	return metadata.NewOutgoingContext(ctx, metadata.New(c.Headers())), request
}

// release ends a session on the cluster, and with it any job that a cancelled statement left running.
func (c *Client) release(ctx context.Context, session connect.SparkSession) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	ctx, request := c.newRequest(ctx, "ReleaseSessionRequest", session)
	// A cluster that cannot be told drops the session when it has been idle for long.
	_ = c.connection.Invoke(ctx, service+"ReleaseSession", request.Interface(), newMessage("ReleaseSessionResponse").Interface())
}

// query emits the rows of each reply before it takes the next.
func (c *Client) query(ctx context.Context, session connect.SparkSession, job remote.Job, emit command.Emit) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, request := c.newRequest(ctx, "ExecutePlanRequest", session)
	request.part("plan").part("root").part("sql").setText("query", job.Query)
	replies, err := c.connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, service+"ExecutePlan", grpc.MaxCallRecvMsgSize(maxReplyBytes))
	if err == nil {
		err = replies.SendMsg(request.Interface())
	}
	if err != nil {
		return failure(ctx, err)
	}
	for {
		reply := newMessage("ExecutePlanResponse")
		if err := replies.RecvMsg(reply.Interface()); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return failure(ctx, sparkerrors.FromRPCError(err))
		}
		if !reply.Has(reply.field("arrow_batch")) {
			continue
		}
		rows := reply.part("arrow_batch")
		if err := emitRecords(rows.Get(rows.field("data")).Bytes(), job.Fields, emit); err != nil {
			return err
		}
	}
}

// emitRecords reads one stream in Arrow's IPC format.
func emitRecords(data []byte, fields []vector.Field, emit command.Emit) error {
	records, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return unreadable(err)
	}
	defer records.Release()
	var piece vector.Batch
	for records.Next() {
		batch, err := arrowio.Import(fields, records.RecordBatch())
		if err != nil {
			return err
		}
		for from := 0; from < batch.Rows; from += piece.Rows {
			piece.Slice(batch, from, min(from+vector.DefaultBatchRows, batch.Rows))
			if err := emit(&piece); err != nil {
				return err
			}
		}
	}
	return unreadable(records.Err())
}

func unreadable(cause error) error {
	if cause == nil {
		return nil
	}
	return sqlerr.New(sqlerr.ProtocolViolation, "could not read the rows that Spark sent: %v", cause)
}
