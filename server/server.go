// Package server serves an engine over version 3.0 of PostgreSQL's protocol.
//
// One goroutine owns each connection: it reads a message, calls the engine and
// appends the replies to a buffer, which it writes out when the client must be
// waiting or the buffer is full. A slow client therefore slows its own query
// and nothing else. pgproto3 decodes and encodes messages, behind a reader that
// bounds their size and contains its panics.
package server

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Limits on what a client may cost.
const (
	DefaultMaxConnections = 1000

	maxLoginMessage = 10_000
	maxMessage      = 256 << 20
	loginTimeout    = 30 * time.Second
	// stallTimeout is how long a client may leave its results unread.
	stallTimeout = 10 * time.Minute
)

// Config describes a server.
type Config struct {
	Engine *engine.Engine
	// UsersFile is read at each login. Without one, anybody is let in as an administrator.
	UsersFile string
	// TLS, if set, is offered to clients that ask.
	TLS *tls.Config
	// DemandsTLS refuses logins without it. Cancel requests need none.
	DemandsTLS     bool
	MaxConnections int
	Logger         *slog.Logger
}

// Server accepts connections.
type Server struct {
	Config
	// secret derives the salts shown for users who do not exist.
	secret string

	mu       sync.Mutex
	listener net.Listener
	conns    map[*conn]struct{}
	keys     map[uint32]*conn // by process ID, for CancelRequest
	draining bool
	running  sync.WaitGroup
}

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *Server {
	if config.MaxConnections == 0 {
		config.MaxConnections = DefaultMaxConnections
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	return &Server{Config: config, secret: rand.Text(), conns: map[*conn]struct{}{}, keys: map[uint32]*conn{}}
}

// Serve accepts connections until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) (err error) {
	defer sqlerr.Recover(&err)
	s.mu.Lock()
	s.listener = listener
	s.mu.Unlock()
	for !s.Draining() {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			// Running out of descriptors passes as connections end.
			s.Logger.Error("accept failed", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.start(newConn(s, socket))
	}
	return listener.Close()
}

func (s *Server) start(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The margin lets cancel requests in, and lets the surplus be told why it is refused.
	if s.draining || len(s.conns) >= 2*s.MaxConnections+100 {
		_ = c.raw.Close()
		return
	}
	s.conns[c] = struct{}{}
	s.running.Go(func() {
		c.serve()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
}

// admit counts a connection that has logged in, until release.
func (s *Server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.keys) >= s.MaxConnections {
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already: the limit is %d", s.MaxConnections).
			WithHint("Raise --max-connections.")
	}
	s.keys[uint32(c.session.PID())] = c
	return nil
}

func (s *Server) release(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.keys, uint32(c.session.PID()))
}

func (s *Server) cancel(pid, secret uint32) {
	s.mu.Lock()
	c := s.keys[pid]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeEq(int32(c.cancelKey), int32(secret)) == 1 {
		c.session.Cancel()
	}
}

// Draining reports whether Shutdown has begun.
func (s *Server) Draining() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.draining
}

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")

// Shutdown stops accepting, and ends each connection once it is outside a
// transaction. When ctx ends first, the rest are cancelled and rolled back.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.draining = true
	if s.listener != nil {
		_ = s.listener.Close()
	}
	for c := range s.conns {
		if c.idle.Load() {
			c.terminate(errShutdown)
		}
	}
	s.mu.Unlock()
	stop := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.conns {
			c.terminate(errShutdown)
		}
	})
	defer stop()
	s.running.Wait()
}
