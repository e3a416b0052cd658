// Command sparkprobes prints, as JSON, a table of edge values and every kind of call that a stored
// expression may make on it, with the results that deltasql computes. test_spark_forms.py has
// Spark compute them too.
//
// It tries each signature of the function registry and each declared Spark form, as Spark SQL that
// another writer stored and as our own SQL on its way to being stored. It fails if a form is left
// without a probe, or if storing an expression changes its result.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/sparksql"
	"github.com/deltasql/deltasql/sql"
)

// maxProbes is how many combinations of arguments one signature is probed with.
const maxProbes = 48

type report struct {
	// Table is a query for Spark that yields the rows, numbered from 1 in the column id.
	Table  string   `json:"table"`
	Probes []probe  `json:"probes"`
	Faults []string `json:"faults"`
}

// probe is Spark SQL, and our result for each row: null where we raise an error.
type probe struct {
	SQL     string    `json:"sql"`
	Results []*result `json:"results"`
}

type prober struct {
	report
	*table
	functions *expr.Registry
	binder    *planner.Binder
	// answered says of each text that was tried whether it gave a value for some row.
	answered map[string]bool
}

func main() {
	p := &prober{functions: builtin.NewRegistry(), answered: map[string]bool{}}
	p.binder = planner.New(context.Background(), planner.Options{Functions: p.functions})
	p.table = newTable(p.binder.IDs)
	p.Table = p.query()
	for _, name := range spark.Names(p.functions) {
		for _, form := range spark.Forms(p.functions, name) {
			p.probeForm(form)
		}
	}
	for _, name := range p.functions.Names() {
		for _, function := range p.functions.Signatures(name) {
			p.probeFunction(function)
		}
	}
	for _, written := range constructs {
		if !p.write(written) {
			p.fault("%s cannot be stored", written)
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(p.report); err != nil {
		log.Fatal(err)
	}
}

func (p *prober) fault(format string, args ...any) {
	p.Faults = append(p.Faults, fmt.Sprintf(format, args...))
}

func (p *prober) probeForm(form expr.SparkForm) {
	params := form.Params
	takesPairs := form.Name == "map" || form.Name == "named_struct"
	if form.Variadic && len(params) < 3 && !takesPairs {
		params = append(slices.Clip(params), params[len(params)-1])
	}
	choices := make([][]sample, len(params))
	for i, class := range params {
		choices[i] = p.samplesOf(class, i)
	}
	calls := slices.DeleteFunc(combinations(choices), func(args []sample) bool { return !spark.Takes(form, boundOf(args)) })
	isRead, isWritten := form.Read != nil, form.Write != nil
	read, written := false, false
	for _, args := range spread(calls) {
		read = isRead && p.read(spell(form.Name, args, true)) || read
		written = isWritten && p.write(spell(form.Name, args, false)) || written
	}
	if read != isRead || written != isWritten {
		p.fault("%s%v is declared, and never compared", form.Name, form.Params)
	}
}

// probeFunction finds the functions that reach a table through the forms of others, as nvl does through COALESCE.
func (p *prober) probeFunction(function *expr.Function) {
	choices := make([][]sample, len(function.Params))
	for i, param := range function.Params {
		choices[i] = p.samplesFor(param, i)
	}
	forms := spark.Forms(p.functions, function.Name)
	for _, args := range spread(combinations(choices)) {
		if forms == nil {
			p.read(spell(function.Name, args, true))
		}
		if !slices.ContainsFunc(forms, func(form expr.SparkForm) bool { return form.Write != nil }) {
			p.write(spell(function.Name, args, false))
		}
	}
}

// read adds a probe of Spark SQL, and reports whether it gives a value here.
func (p *prober) read(text string) bool {
	if answered, tried := p.answered[text]; tried {
		return answered
	}
	results := p.evaluate(p.bindStored(text))
	p.answered[text] = slices.ContainsFunc(results, func(r *result) bool { return r != nil && r.Kind != nullKind })
	if p.answered[text] {
		p.Probes = append(p.Probes, probe{text, results})
	}
	return p.answered[text]
}

func (p *prober) bindStored(text string) (expr.Expr, error) {
	tree, err := sql.ParseSparkExpr(text)
	if err != nil {
		return nil, err
	}
	return p.binder.SparkExpr(dml.NewRowScope("", p.columns).Relation, tree)
}

func (p *prober) bind(written string) (expr.Expr, error) {
	tree, err := sql.ParseExpr(written)
	if err != nil {
		return nil, err
	}
	return p.binder.Expr(dml.NewRowScope("", p.columns).Relation, tree, "a probe")
}

// write adds a probe of what a table stores for our SQL, and reports whether that can be stored.
func (p *prober) write(written string) bool {
	e, err := p.bind(written)
	if err != nil {
		return false
	}
	e = expr.Fold(nil, expr.Settle(e))
	text, err := sparksql.Format(p.functions, e)
	if err != nil {
		return false
	}
	if _, err := p.bindStored(text); err != nil || !p.read(text) {
		return false
	}
	meant, stored := p.evaluate(e, nil), p.evaluate(p.bindStored(text))
	for row := range meant {
		if meant[row] != nil && stored[row] != nil && !meant[row].equal(stored[row]) && !p.followsSpark(written, row) {
			p.fault("%s is %v, but stored as %s it is %v, in row %d", written, *meant[row], text, *stored[row], row+1)
			break
		}
	}
	return true
}

var (
	changesCase   = regexp.MustCompile(`^"(upper|lower|ucase|lcase)"`)
	convertsFloat = regexp.MustCompile(`^CAST\(double0 AS numeric`)
)

// followsSpark allows for the two things that docs/writing.md says a stored expression
// computes as Spark does: the case of some letters, and the last digits of a float made exact.
func (p *prober) followsSpark(written string, row int) bool {
	hasSpecialCases := slices.ContainsFunc(p.rows[row].Columns, func(v *vector.Vector) bool { return v.Value(0).Text == specialCases })
	return changesCase.MatchString(written) && hasSpecialCases || convertsFloat.MatchString(written)
}

// combinations lists every way to take one of each choice.
func combinations(choices [][]sample) [][]sample {
	all := [][]sample{nil}
	for _, choice := range choices {
		var longer [][]sample
		for _, args := range all {
			for _, s := range choice {
				longer = append(longer, append(slices.Clip(args), s))
			}
		}
		all = longer
	}
	return all
}

// spread picks at most maxProbes calls, evenly.
func spread(calls [][]sample) [][]sample {
	picked := make([][]sample, min(len(calls), maxProbes))
	for i := range picked {
		picked[i] = calls[i*len(calls)/len(picked)]
	}
	return picked
}
