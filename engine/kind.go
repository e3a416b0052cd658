package engine

import (
	"context"
	"reflect"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/inspect"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// kind is what the engine knows of one type of statement. The functions below make one from a
// binder, whose parameter names the type.
type kind struct {
	of reflect.Type
	// onSession binds a statement that needs no table, and so takes no snapshot.
	onSession func(*Session, sql.Statement) (*bound, error)
	onTables  func(context.Context, *resolver, sql.Statement) (*bound, error)
	// rows binds a statement that can also stand in FROM.
	rows func(context.Context, *resolver, sql.Statement) (plan.BatchSource, error)
	// replayable, if set, reports whether a statement changes the warehouse from input that can be read again.
	replayable condition
	// readsClient, if set, reports whether a statement asks the client for data.
	readsClient condition
	// needsBlock, if set, reports whether a statement means nothing outside a transaction block.
	needsBlock condition
	// title is what the message about the block calls the statement.
	title  string
	traits trait
}

// condition is a trait that only some statements of a kind have. Nil holds for none.
type condition func(sql.Statement) bool

func when[S sql.Statement](holds func(S) bool) condition {
	return func(statement sql.Statement) bool { return holds(statement.(S)) }
}

func always(sql.Statement) bool { return true }

func (c condition) holds(statement sql.Statement) bool { return c != nil && c(statement) }

type trait uint8

const (
	// pinnable statements see the tables as they were when their portal was bound.
	pinnable trait = 1 << iota
	// endsFailure statements may run in a transaction that has failed.
	endsFailure
	// unrepeatable statements keep their transaction from being replayed.
	unrepeatable
	// onlyWarns statements run with a warning where they lack the block that they need.
	onlyWarns
)

var kinds = map[reflect.Type]kind{}

// Binders look up the statements inside theirs, so the table cannot be the variable's initializer.
func init() {
	for _, k := range allKinds() {
		kinds[k.of] = k
	}
}

func kindOf(statement sql.Statement) kind { return kinds[reflect.TypeOf(statement)] }

func (k kind) has(t trait) bool { return k.traits&t != 0 }

func (k kind) with(t trait) kind {
	k.traits |= t
	return k
}

func (k kind) orOnSession(other kind) kind {
	k.onSession = other.onSession
	return k
}

func (k kind) replayableIf(c condition) kind {
	k.replayable = c
	return k
}

func (k kind) readsClientIf(c condition) kind {
	k.readsClient = c
	return k
}

func (k kind) needsBlockIf(c condition, title string) kind {
	k.needsBlock = c
	k.title = title
	return k
}

func replayable(statement sql.Statement) bool { return kindOf(statement).replayable.holds(statement) }

func readsClient(statement sql.Statement) bool { return kindOf(statement).readsClient.holds(statement) }

func onSession[S sql.Statement](bind func(*Session, S) (*bound, error)) kind {
	return kind{of: reflect.TypeFor[S](), onSession: func(s *Session, statement sql.Statement) (*bound, error) {
		return bind(s, statement.(S))
	}}
}

// controls is onSession for a command that cannot fail before it runs.
func controls[S sql.Statement](bind func(*Session, S) *command.Command) kind {
	return onSession(func(s *Session, statement S) (*bound, error) { return ofCommand(bind(s, statement), nil) })
}

func onTables[S sql.Statement](bind func(context.Context, *resolver, S) (*bound, error)) kind {
	return kind{of: reflect.TypeFor[S](), onTables: func(ctx context.Context, r *resolver, statement sql.Statement) (*bound, error) {
		return bind(ctx, r, statement.(S))
	}}
}

// changes is onTables for a command that changes the warehouse, and is replayable.
func changes[S sql.Statement](bind func(context.Context, *command.Env, S) (*command.Command, error)) kind {
	k := onTables(func(ctx context.Context, r *resolver, statement S) (*bound, error) {
		return ofCommand(bind(ctx, r.env, statement))
	})
	return k.replayableIf(always)
}

// defines is changes for a command that looks its names up when it runs.
func defines[S sql.Statement](bind func(*command.Env, S) *command.Command) kind {
	return changes(func(_ context.Context, env *command.Env, statement S) (*command.Command, error) {
		return bind(env, statement), nil
	})
}

// reports is for a statement that is a source of rows, and runs as a query of them.
func reports[S sql.Statement](bind func(*resolver, context.Context, S) (plan.BatchSource, error)) kind {
	k := onTables(func(ctx context.Context, r *resolver, statement S) (*bound, error) {
		source, err := bind(r, ctx, statement)
		if err != nil {
			return nil, err
		}
		_, scan := r.env.Binder.Scan(&planner.Table{Source: source}, "")
		return &bound{query: scan, columns: columnsOf(source.Fields())}, nil
	})
	k.rows = func(ctx context.Context, r *resolver, statement sql.Statement) (plan.BatchSource, error) {
		return bind(r, ctx, statement.(S))
	}
	return k
}

// inspects is reports for what package inspect answers alone.
func inspects[S sql.Statement](bind func(inspect.Inspector, context.Context, S) (plan.BatchSource, error)) kind {
	return reports(func(r *resolver, ctx context.Context, statement S) (plan.BatchSource, error) {
		return bind(r.inspector(), ctx, statement)
	})
}

func misplaced(statement sql.Statement) error {
	return sqlerr.Unsupported("this kind of statement, in this place,").At(statement.Position())
}
