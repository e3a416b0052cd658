package engine

import (
	"context"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// failsAfterData returns a command that asks for a COPY's data and then fails, or nil if it should fail at once.
//
// psql skips the rows in a script only if the server has asked for them. Otherwise it sends them as SQL, along with
// the next statement, so that one table that a dump could not create would cost all later ones their rows.
func (s *Session) failsAfterData(statement *sql.Copy, failure error) *command.Command {
	isMissing := sqlerr.Is(failure, sqlerr.UndefinedTable) || sqlerr.Is(failure, sqlerr.InvalidSchemaName)
	if !isMissing || !statement.From || statement.Path != "" || s.config.Copy == nil || !s.settings.Restoring() {
		return nil
	}
	return command.Tagged("COPY", func(ctx context.Context) error {
		if _, err := s.config.Copy.CopyIn(ctx, len(statement.Columns), false); err != nil {
			return err
		}
		return failure
	})
}
