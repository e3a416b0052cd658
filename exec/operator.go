package exec

import (
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/plan"
)

// Operator is one node of a physical plan.
type Operator struct {
	Name string
	// Details may be nil. It is a function because few plans are ever printed.
	Details func() Details
	Inputs  []*Operator
	// Profile is nil unless the plan is analyzed.
	Profile *pipeline.Profile

	estimatedRows float64
	// columns are those of its batches, if the operator above knows them by ID.
	columns []plan.Column
	// reads are the expressions that it computes from its inputs, noted only for verify.
	reads []expr.Expr
	// mu lets plans be compiled for one consumer at the same time.
	mu sync.Mutex
}

// NewOperator returns an operator, such as a sink or a stage of a write, that
// has a profile if plans are analyzed.
func (o Options) NewOperator(name string, inputs ...*Operator) *Operator {
	op := &Operator{Name: name, Inputs: inputs}
	if o.Analyzed != nil {
		op.Profile = &pipeline.Profile{}
	}
	return op
}

// Report passes a plan that has run to Analyzed, if that is set.
func (o Options) Report(root *Operator) {
	if o.Analyzed != nil {
		o.Analyzed(root.Lines())
	}
}

func (op *Operator) addInput(input *Operator) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.Inputs = append(op.Inputs, input)
}

// verify checks that each column that an operator reads reaches it, with the type that it expects.
func (op *Operator) verify() (err error) {
	provided := map[expr.ColumnID]plan.Column{}
	for _, input := range op.Inputs {
		if err := input.verify(); err != nil {
			return err
		}
		for _, column := range input.columns {
			provided[column.ID] = column
		}
	}
	for _, read := range op.reads {
		expr.Walk(read, func(e expr.Expr) bool {
			ref, ok := e.(*expr.Column)
			if !ok {
				return true
			}
			switch column, found := provided[ref.ID]; {
			case !found:
				err = sqlerr.New(sqlerr.InternalError, "%s reads column %d, which no input yields", op.Name, ref.ID)
			case !column.Type.Equal(ref.Type()):
				err = sqlerr.New(sqlerr.InternalError, "%s reads column %d of type %s as %s", op.Name, ref.ID, column.Type, ref.Type())
			}
			return true
		})
	}
	return err
}
