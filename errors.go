package deltasql

import "github.com/deltasql/deltasql/internal/sqlerr"

// Error is a failed statement, or a notice.
type Error struct {
	// Code is PostgreSQL's SQLSTATE. After "40001" a transaction may be run
	// again; after "08007" it is unknown whether it committed.
	Code    string
	Message string
	Detail  string
	Hint    string
	// Position is the 1-based byte offset in the statement, or 0.
	Position int
	// Constraint names the key that was violated, if any, and Schema and Table say whose it is.
	Schema, Table, Constraint string
	cause                     error
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + e.Code + ")" }

// SQLState returns Code, under the name that PostgreSQL's drivers use.
func (e *Error) SQLState() string { return e.Code }

// Unwrap returns the cause, such as context.Canceled.
func (e *Error) Unwrap() error { return e.cause }

func newError(e *sqlerr.Error) *Error {
	return &Error{string(e.Code), e.Message, e.Detail, e.Hint, e.Position, e.Schema, e.Table, e.Constraint, e.Unwrap()}
}

func publicError(err error) error {
	if err == nil {
		return nil
	}
	return newError(sqlerr.From(err))
}
