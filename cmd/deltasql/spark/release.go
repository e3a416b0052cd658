package spark

import (
	"context"
	"reflect"
	"time"

	connect "github.com/apache/spark-connect-go/spark/sql"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"
)

const releaseTimeout = 5 * time.Second

// release ends a session on the cluster, and with it any job that a cancelled
// statement left running. The library has no call for this and keeps its
// messages and the session's ID to itself, so the request is put together here.
func (c *Client) release(ctx context.Context, session connect.SparkSession) {
	const sessionIDField, userContextField, userIDField = 1, 2, 1
	id := reflect.ValueOf(session).Elem().FieldByName("sessionId").String()
	fields := appendField(appendField(nil, sessionIDField, []byte(id)), userContextField, appendField(nil, userIDField, []byte(c.User())))
	request := &emptypb.Empty{}
	request.ProtoReflect().SetUnknown(fields)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(c.Headers()))
	// A cluster that cannot be told drops the session when it has been idle for long.
	_ = c.connection.Invoke(ctx, "/spark.connect.SparkConnectService/ReleaseSession", request, &emptypb.Empty{})
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}
