package spark

import (
	"bytes"
	"context"
	"net"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

var numbersJob = remote.Job{Query: "SELECT n", Fields: []vector.Field{{Name: "n", Type: vector.Int64Type}}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mockCluster answers numbersJob with a function, and reports each session that is released.
func mockCluster(t *testing.T, answer func(grpc.ServerStream) error) (*Client, <-chan string) {
	released := make(chan string, 1)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if method, _ := grpc.MethodFromServerStream(stream); method == service+"ReleaseSession" {
			request := newMessage("ReleaseSessionRequest")
			err := stream.RecvMsg(request.Interface())
			released <- request.Get(request.field("session_id")).String()
			return err
		}
		request := newMessage("ExecutePlanRequest")
		if err := stream.RecvMsg(request.Interface()); err != nil {
			return err
		}
		if sql := request.part("plan").part("root").part("sql"); sql.Get(sql.field("query")).String() != numbersJob.Query {
			return status.Error(codes.InvalidArgument, "another query")
		}
		return answer(stream)
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	client, err := NewClient("sc://" + listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client, released
}

func sendData(stream grpc.ServerStream, data []byte) error {
	reply := newMessage("ExecutePlanResponse")
	rows := reply.part("arrow_batch")
	rows.Set(rows.field("data"), protoreflect.ValueOfBytes(data))
	return stream.SendMsg(reply.Interface())
}

func encodeNumbers(t *testing.T, from, to int64) []byte {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for n := from; n < to; n++ {
		builder.Field(0).(*array.Int64Builder).Append(n)
	}
	var data bytes.Buffer
	writer := ipc.NewWriter(&data, ipc.WithSchema(schema))
	must(t, writer.Write(builder.NewRecordBatch()))
	must(t, writer.Close())
	return data.Bytes()
}

func TestRowsArriveBeforeTheResultEnds(t *testing.T) {
	first, second := encodeNumbers(t, 0, 5000), encodeNumbers(t, 5000, 600_000)
	seen := make(chan struct{})
	client, released := mockCluster(t, func(stream grpc.ServerStream) error {
		_ = stream.SendMsg(newMessage("ExecutePlanResponse").Interface()) // As the schema does, it has no rows.
		_ = sendData(stream, first)
		<-seen
		return sendData(stream, second)
	})
	var next int64
	must(t, client.Run(t.Context(), numbersJob, func(batch *vector.Batch) error {
		if next == 0 {
			close(seen)
		}
		if first := vector.At[int64](batch.Columns[0], 0); first != next || batch.Rows > vector.DefaultBatchRows {
			t.Errorf("after %d rows come %d from %d", next, batch.Rows, first)
		}
		next += int64(batch.Rows)
		return nil
	}))
	if session := <-released; next != 600_000 || session == "" {
		t.Errorf("got %d rows, and the release of session %q", next, session)
	}
}

func TestResultThatBreaksOffFails(t *testing.T) {
	rows := encodeNumbers(t, 0, 10)
	for code, end := range map[sqlerr.Code]func(grpc.ServerStream, context.CancelFunc) error{
		sqlerr.ConnectionFailure: func(grpc.ServerStream, context.CancelFunc) error { return status.Error(codes.Unavailable, "gone") },
		sqlerr.ProtocolViolation: func(stream grpc.ServerStream, _ context.CancelFunc) error {
			return sendData(stream, rows[:len(rows)-20])
		},
		sqlerr.QueryCanceled: func(stream grpc.ServerStream, cancel context.CancelFunc) error {
			cancel()
			<-stream.Context().Done()
			return nil
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		client, released := mockCluster(t, func(stream grpc.ServerStream) error {
			_ = sendData(stream, rows)
			return end(stream, cancel)
		})
		err := client.Run(ctx, numbersJob, func(*vector.Batch) error { return nil })
		cancel()
		if !sqlerr.Is(err, code) {
			t.Errorf("want %s, got %v", code, err)
		}
		<-released
	}
}
