package s3store

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	dialTimeout     = 2 * time.Second
	idleConnections = 256
)

var errStalled = errors.New("the connection stalled")

func newHTTPClient(idle time.Duration) *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
		WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns = idleConnections
			t.MaxIdleConnsPerHost = idleConnections
			t.ResponseHeaderTimeout = idle
		})
}

// watchedClient ends a request that stalls in either direction. The SDK's read
// timeout would also end a long upload, during which nothing is received.
type watchedClient struct {
	s3.HTTPClient
	idle time.Duration
}

func (c watchedClient) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	stalled := func() { cancel(errStalled) }
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		sending := time.AfterFunc(c.idle, stalled)
		defer sending.Stop()
		request.Body = sentBody{request.Body, sending, c.idle}
	}
	response, err := c.HTTPClient.Do(request)
	if err != nil {
		cancel(err)
		return nil, err
	}
	receiving := time.AfterFunc(c.idle, stalled)
	receiving.Stop()
	response.Body = receivedBody{response.Body, receiving, c.idle, cancel}
	return response, nil
}

// sentBody is read again only when the service has taken the bytes before.
type sentBody struct {
	io.ReadCloser
	watch *time.Timer
	idle  time.Duration
}

func (b sentBody) Read(p []byte) (int, error) {
	if b.watch.Stop() {
		b.watch.Reset(b.idle)
	}
	return b.ReadCloser.Read(p)
}

// receivedBody counts only the time inside Read, since its reader may take any time between.
type receivedBody struct {
	io.ReadCloser
	watch  *time.Timer
	idle   time.Duration
	cancel context.CancelCauseFunc
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.watch.Reset(b.idle)
	defer b.watch.Stop()
	return b.ReadCloser.Read(p)
}

func (b receivedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
