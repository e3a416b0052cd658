// Package servertest runs a server for as long as a test lasts.
package servertest

import (
	"context"
	"log/slog"
	"net"
	"testing"

	"github.com/deltasql/deltasql/server"
)

// Start serves on a free loopback port, without a log, and returns the address.
func Start(t testing.TB, config server.Config) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	config.Logger = slog.New(slog.DiscardHandler)
	running := server.NewServer(config)
	served := make(chan error, 1)
	go func() { served <- running.Serve(listener) }()
	t.Cleanup(func() {
		running.Shutdown(context.Background())
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}
