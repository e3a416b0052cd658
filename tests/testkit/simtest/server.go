package simtest

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// functions are shared, because making them costs more than a short simulation does.
var functions = sync.OnceValue(engine.Functions)

// Server is an engine at the end of a link.
type Server struct {
	*engine.Engine
	*Link
}

// Start opens an engine whose only way to a store is the link.
func Start(link *Link, config engine.Config) (*Server, error) {
	config.Threads = 1
	config.MemoryLimit = 1 << 30
	config.Functions = functions()
	config.WrapStore = func(objectstore.Store) objectstore.Store { return link }
	opened, err := engine.Open(config)
	return &Server{opened, link}, err
}

// Killed reports whether the server's answers count no more.
func (s *Server) Killed() bool { return s.alive.Err() != nil }

// Session connects as an administrator.
func (s *Server) Session() (*engine.Session, error) {
	return s.Connect(engine.SessionConfig{Rights: rights.Rights{Admin: true}})
}

// Answer is the rows of some statements, as text in which NULL is empty, and the last one's tag.
type Answer struct {
	Lines [][]string
	Tag   string
}

// Send runs statements whose columns are integers or text. Unless they are the last, their implicit transaction goes on.
func Send(ctx context.Context, session *engine.Session, script string, last bool) (Answer, error) {
	var answer Answer
	received := time.Now()
	statements, err := session.Parse(script)
	for i := 0; i < len(statements) && err == nil; i++ {
		var outcome engine.Outcome
		step := engine.Step{Last: last && i == len(statements)-1, Received: received}
		outcome, err = session.Start(statements[i], nil).Run(ctx, step, &answer)
		answer.Tag = outcome.Tag
	}
	return answer, err
}

// Columns implements engine.Receiver.
func (*Answer) Columns([]engine.Column) error { return nil }

// Rows implements engine.Receiver.
func (a *Answer) Rows(batch *vector.Batch) error {
	for i := range batch.Rows {
		var texts []string
		for _, value := range batch.Row(i) {
			if value.Type.Kind != vector.String && !value.Null {
				value.Text = strconv.FormatInt(value.Int, 10)
			}
			texts = append(texts, strings.Clone(value.Text))
		}
		a.Lines = append(a.Lines, texts)
	}
	return nil
}
