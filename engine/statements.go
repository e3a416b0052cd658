package engine

import (
	"context"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/ddl"
	"github.com/deltasql/deltasql/engine/inspect"
	"github.com/deltasql/deltasql/engine/maintain"
	"github.com/deltasql/deltasql/engine/modify"
	"github.com/deltasql/deltasql/sql"
)

// allKinds has a row for each kind of statement.
func allKinds() []kind {
	return []kind{
		onTables(bindQuery).with(pinnable),
		onTables(bindExecute).with(pinnable),
		onTables(bindExplain),
		onTables(bindDeclare),
		onTables(bindAnalyze),
		replayableIf(onTables(bindCopy), func(s *sql.Copy) bool { return s.From && s.Path != "" }),

		changes(among[*sql.Insert](modify.Bind)),
		changes(among[*sql.Update](modify.Bind)),
		changes(among[*sql.Delete](modify.Bind)),
		changes(among[*sql.Merge](modify.Bind)),
		changes(among[*sql.Truncate](modify.Bind)),
		changes(among[*sql.Optimize](maintain.Bind)),
		changes(among[*sql.Reorg](maintain.Bind)),
		changes(among[*sql.Vacuum](maintain.Bind)),
		changes(among[*sql.Restore](maintain.Bind)),
		changes(among[*sql.Repair](maintain.Bind)),
		changes(among[*sql.Convert](maintain.Bind)),
		changes(ddl.BindCreateTable),

		defines(ddl.BindCreateView),
		defines(ddl.BindCreateSchema),
		replayableIf(defines(ddl.BindCreateIndex), func(*sql.CreateIndex) bool { return false }),
		defines(ddl.BindAlter),
		defines(ddl.BindComment),
		defines(ddl.BindDrop),
		defines(ddl.BindUndrop),

		reports((*resolver).describeQuery),
		reports((*resolver).describeTable),
		reports((*resolver).show).orOnSession(onSession((*Session).bindShow)),
		inspects(inspect.Inspector.DescribeHistory),
		inspects(inspect.Inspector.DescribeDetail),
		inspects(inspect.Inspector.ShowColumns),
		inspects(inspect.Inspector.ShowCreateTable),
		inspects(inspect.Inspector.ShowPartitions),
		inspects(inspect.Inspector.ShowProperties),
		inspects(inspect.Inspector.ShowTables),
		inspects(inspect.Inspector.ShowDropped),
		inspects(inspect.Inspector.ShowSchemas),

		controls((*Session).bindBegin),
		controls((*Session).bindCommit).with(endsFailure),
		controls((*Session).bindRollback).with(endsFailure),
		controls((*Session).bindRollbackTo).with(endsFailure),
		controls((*Session).bindSavepoint),
		controls((*Session).bindRelease),
		controls((*Session).bindSetTransaction),
		controls((*Session).bindSet),
		controls((*Session).bindReset),
		controls((*Session).bindDiscard),
		controls((*Session).bindUnlisten),
		controls((*Session).bindPrepare),
		controls((*Session).bindDeallocate),
		controls(func(s *Session, st *sql.CreateSecret) *command.Command { return s.secretCommand(st) }),
		controls(func(s *Session, st *sql.DropSecret) *command.Command { return s.secretCommand(st) }),
		controls((*Session).bindClose),
		onSession((*Session).bindFetch),
	}
}

// among narrows a binder of several types of statement to one.
func among[S sql.Statement](bind func(context.Context, *command.Env, sql.Statement) (*command.Command, error)) func(context.Context, *command.Env, S) (*command.Command, error) {
	return func(ctx context.Context, env *command.Env, statement S) (*command.Command, error) {
		return bind(ctx, env, statement)
	}
}
