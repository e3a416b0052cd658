package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type testServer struct {
	*Server
	t       testing.TB
	address string
}

func startServer(t testing.TB, engineConfig engine.Config, config Config) *testServer {
	if engineConfig.Warehouse == "" {
		engineConfig.Warehouse = "memory://"
	}
	engineConfig.Confined = true
	config.Engine = must(engine.Open(engineConfig))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &testServer{NewServer(config), t, listener.Addr().String()}
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(func() { s.Shutdown(t.Context()) })
	return s
}

func (s *testServer) url(credentials string) string {
	return fmt.Sprintf("postgres://%s@%s/deltasql?sslmode=disable", credentials, s.address)
}

type client struct {
	*pgx.Conn
	t testing.TB
}

func (s *testServer) connectAs(credentials string) client {
	conn := must(pgx.Connect(s.t.Context(), s.url(credentials)))
	s.t.Cleanup(func() { conn.Close(context.Background()) })
	return client{conn, s.t}
}

func (s *testServer) connect() client { return s.connectAs("tester") }

func (c client) run(statement string, args ...any) {
	c.t.Helper()
	if _, err := c.Exec(c.t.Context(), statement, args...); err != nil {
		c.t.Fatalf("%s: %v", statement, err)
	}
}

// expect compares a query's rows as fmt prints them.
func (c client) expect(want, query string, args ...any) {
	c.t.Helper()
	rows, _ := c.Query(c.t.Context(), query, args...)
	got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil || fmt.Sprint(got) != want {
		c.t.Errorf("%s gave %v, %v; want %s", query, got, err, want)
	}
}

func (c client) refuses(code, statement string) pgconn.PgError {
	c.t.Helper()
	_, err := c.Exec(c.t.Context(), statement)
	return expectCode(c.t, fmt.Errorf("%s: %w", statement, err), code)
}

func expectCode(t testing.TB, err error, code string) pgconn.PgError {
	t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
		return pgconn.PgError{}
	}
	return *failure
}

// await polls a query for true. The test's own deadline ends a hang.
func (c client) await(query string, args ...any) {
	for holds := false; !holds; time.Sleep(2 * time.Millisecond) {
		if err := c.QueryRow(c.t.Context(), query, args...).Scan(&holds); err != nil {
			c.t.Fatal(err)
		}
	}
}

const endless = `SELECT count(*) FROM generate_series(1, 1000000000000000)`

// startEndless returns once the statement is running, with the channel of its error.
func (c client) startEndless(observer client) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := c.Exec(context.Background(), endless)
		ended <- err
	}()
	observer.await(`SELECT count(*) = 1 FROM pg_stat_activity WHERE state = 'active' AND query = $1`, endless)
	return ended
}

func TestAStatementCanBeStoppedInEveryWay(t *testing.T) {
	s := startServer(t, engine.Config{Threads: 1}, Config{})
	c, observer := s.connect(), s.connect()
	pid := c.PgConn().PID()

	ended := c.startEndless(observer)
	if err := c.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectCode(t, <-ended, "57014")

	ended = c.startEndless(observer)
	observer.expect("[[true]]", `SELECT pg_cancel_backend($1)`, pid)
	expectCode(t, <-ended, "57014")

	c.run(`SET statement_timeout = '10ms'`)
	if failure := c.refuses("57014", endless); failure.Message != "canceling statement due to statement timeout" {
		t.Errorf("the timeout is reported as %q", failure.Message)
	}
	c.run(`RESET statement_timeout`)

	ended = c.startEndless(observer)
	observer.expect("[[true]]", `SELECT pg_terminate_backend($1)`, pid)
	expectCode(t, <-ended, "57P01")

	vanishing := s.connect()
	socket := vanishing.PgConn().Conn()
	ended = vanishing.startEndless(observer)
	socket.Close()
	<-ended
	observer.await(`SELECT count(*) = 1 FROM pg_stat_activity`)
}

func TestShutdownLetsATransactionFinish(t *testing.T) {
	warehouse := engine.Config{Warehouse: t.TempDir()}
	s := startServer(t, warehouse, Config{})
	busy, idle := s.connect(), s.connect()
	busy.run(`BEGIN; CREATE TABLE t AS SELECT 1 AS n`)
	drained := make(chan struct{})
	go func() {
		s.Shutdown(t.Context())
		close(drained)
	}()
	_, err := idle.PgConn().ReceiveMessage(t.Context())
	expectCode(t, err, "57P01")
	busy.run(`COMMIT`)
	<-drained
	startServer(t, warehouse, Config{}).connect().expect("[[1]]", `TABLE t`)
}

func TestConnectionsBeyondTheLimitAreToldSo(t *testing.T) {
	s := startServer(t, engine.Config{}, Config{MaxConnections: 1})
	s.connect()
	_, err := pgx.Connect(t.Context(), s.url("tester"))
	expectCode(t, err, "53300")
}
