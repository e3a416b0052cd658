package reference

import (
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func TestANewFunctionIsOneDeclaration(t *testing.T) {
	s := &define.Set{}
	s.Func("is_palindrome", define.Text).Returns(define.Bool, define.Pure1(isPalindrome)).Infallible().
		Doc("Whether the text reads the same backwards.").Example("is_palindrome('level')").
		Spark(spark.Writes("text", func(w expr.SparkWriter, call *expr.Call) string {
			return w.Operand(call.Args[0]) + " = " + spark.CallAs("reverse")(w, call)
		}).Infix())
	functions := engine.Functions()
	functions.Add("Text and bytes", s.Functions()...)

	session := sessionWith(t, functions)
	for _, step := range []struct{ statement, rows, code string }{
		{statement: `SELECT is_palindrome('noon'), is_palindrome('moon'), is_palindrome(NULL)`, rows: "t, f, NULL"},
		{statement: `CREATE TABLE words (w text, CONSTRAINT mirrored CHECK (is_palindrome(w)))`},
		{statement: `INSERT INTO words VALUES ('noon')`},
		{statement: `INSERT INTO words VALUES ('moon')`, code: string(sqlerr.CheckViolation)},
		{statement: `SELECT w FROM words`, rows: "noon"},
	} {
		rows, err := rowsOf(t, session, step.statement)
		code := ""
		if err != nil {
			code = string(sqlerr.From(err).Code)
		}
		if rows != step.rows || code != step.code {
			t.Errorf("%s gives %q and %v, want %q and SQLSTATE %q", step.statement, rows, err, step.rows, step.code)
		}
	}
	properties, err := rowsOf(t, session, `SHOW TBLPROPERTIES words`)
	if stored := "`w` = reverse(`w`)"; err != nil || !strings.Contains(properties, stored) {
		t.Errorf("the table does not store %s: %s, %v", stored, properties, err)
	}

	const line = "| `is_palindrome` | `(text) → boolean` | Whether the text reads the same backwards.<br>`is_palindrome('level')` → `t` |\n"
	if !strings.Contains(render(t, functions), line) {
		t.Errorf("the manual lacks %s", line)
	}
}

func isPalindrome(s string) bool {
	backwards := []rune(s)
	slices.Reverse(backwards)
	return string(backwards) == s
}

// sessionWith connects to an empty warehouse whose SQL has these functions.
func sessionWith(t *testing.T, functions *expr.Registry) *engine.Session {
	e, err := engine.Open(engine.Config{Warehouse: "memory://", TempDir: t.TempDir(), Functions: functions})
	check(t, err)
	session, err := e.Connect(engine.SessionConfig{User: "reader", Rights: rights.Rights{Admin: true}})
	check(t, err)
	t.Cleanup(session.Close)
	return session
}

// rowsOf runs a statement, and parts its values by commas and its rows by semicolons.
func rowsOf(t *testing.T, session *engine.Session, statement string) (string, error) {
	parsed, err := session.Parse(statement)
	check(t, err)
	var rows rowTexts
	_, err = session.Start(parsed[0], nil).Run(t.Context(), engine.Step{Last: true}, &rows)
	if err != nil {
		session.Fail(t.Context())
	}
	return strings.Join(rows, "; "), err
}

type rowTexts []string

func (*rowTexts) Columns([]engine.Column) error { return nil }

func (r *rowTexts) Rows(batch *vector.Batch) error {
	for i := range batch.Rows {
		var values []string
		for _, value := range batch.Row(i) {
			values = append(values, text.Format(value, text.Options{}))
		}
		*r = append(*r, strings.Join(values, ", "))
	}
	return nil
}
