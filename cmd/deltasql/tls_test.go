package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/server"
)

// serveAs serves on loopback with the TLS settings of a server at the given address, and returns its log at startup.
func serveAs(t *testing.T, listen net.IP, flags tlsFlags) (url, log string) {
	var logged bytes.Buffer
	config := server.Config{Logger: slog.New(slog.NewJSONHandler(&logged, nil))}
	err := flags.configure(&config, listen)
	if err == nil {
		config.Engine, err = engine.Open(engine.Config{Warehouse: "memory://"})
	}
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	config.Logger = nil
	running := server.NewServer(config)
	go func() { _ = running.Serve(listener) }()
	t.Cleanup(func() { running.Shutdown(t.Context()) })
	return fmt.Sprintf("postgres://tester@%s/deltasql", listener.Addr()), logged.String()
}

func outcome(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	if err != nil {
		return "failed"
	}
	return "ok"
}

func TestTLSIsDemandedBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		listen           net.IP
		mode             string
		plain, encrypted string
	}{
		{net.IPv4zero, "", "28000", "ok"},
		{nil, "", "28000", "ok"},
		{net.IPv4zero, tlsOptional, "ok", "ok"},
		{net.IPv6loopback, "", "ok", "failed"},
		{net.IPv6loopback, tlsRequired, "28000", "ok"},
	} {
		url, _ := serveAs(t, c.listen, tlsFlags{mode: c.mode})
		for sslmode, want := range map[string]string{"disable": c.plain, "require": c.encrypted} {
			conn, err := pgconn.Connect(t.Context(), url+"?sslmode="+sslmode)
			if outcome(err) != want {
				t.Errorf("at %v with --tls %q, sslmode=%s gave %v, want %s", c.listen, c.mode, sslmode, err, want)
			}
			if err == nil {
				conn.Close(t.Context())
			}
		}
	}
}

func TestTheLoggedCertificateIsServedAndAPlainCancelWorks(t *testing.T) {
	url, log := serveAs(t, net.IPv4zero, tlsFlags{})
	conn, err := pgconn.Connect(t.Context(), url+"?sslmode=require")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	served := conn.Conn().(*tls.Conn).ConnectionState().PeerCertificates[0]
	if !strings.Contains(log, fingerprint(tls.Certificate{Certificate: [][]byte{served.Raw}})) {
		t.Errorf("the log %q lacks the fingerprint of the certificate that was served", log)
	}
	pinned := x509.NewCertPool()
	pinned.AddCert(served)
	if _, err := served.Verify(x509.VerifyOptions{Roots: pinned, DNSName: "127.0.0.1"}); err != nil {
		t.Error(err)
	}

	frontend := conn.Frontend()
	frontend.Send(&pgproto3.Query{String: `CREATE TABLE t (n int); COPY t FROM STDIN`})
	if err := frontend.Flush(); err != nil {
		t.Fatal(err)
	}
	for err == nil {
		var reply pgproto3.BackendMessage
		reply, err = frontend.Receive()
		switch m := reply.(type) {
		case *pgproto3.CopyInResponse:
			err = cancelInTheClear(conn)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		}
	}
	if outcome(err) != "57014" {
		t.Errorf("the cancelled statement gave %v", err)
	}
}

func cancelInTheClear(conn *pgconn.PgConn) error {
	socket, err := net.Dial("tcp", conn.Conn().RemoteAddr().String())
	if err != nil {
		return err
	}
	defer socket.Close()
	request, err := (&pgproto3.CancelRequest{ProcessID: conn.PID(), SecretKey: conn.SecretKey()}).Encode(nil)
	if err == nil {
		_, err = socket.Write(request)
	}
	return err
}
