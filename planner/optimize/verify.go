package optimize

import (
	"fmt"
	"maps"

	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// verify checks that every column that a node reads reaches it, and that none is yielded twice.
func verify(root plan.Node) error { return verifyNode(root, rewrite.ColumnSet{}) }

func verifyNode(node plan.Node, outer rewrite.ColumnSet) error {
	visible := maps.Clone(outer)
	for _, input := range node.Inputs() {
		inputOuter := outer
		if join, ok := node.(*plan.Join); ok && join.Dependent {
			inputOuter = visible
		}
		if err := verifyNode(*input, inputOuter); err != nil {
			return err
		}
		maps.Copy(visible, rewrite.ColumnsOf((*input)))
	}
	if scan, ok := node.(*plan.Scan); ok {
		for _, c := range scanColumns(scan) {
			visible[c.ID] = true
		}
	}
	read := rewrite.ColumnSet{}
	read.AddRead(node)
	for id := range read {
		if !visible[id] {
			return fmt.Errorf("%T reads column %d, which no input yields", node, id)
		}
	}
	if columns := node.Columns(); len(rewrite.SetOf(columns)) != len(columns) {
		return fmt.Errorf("%T yields a column twice", node)
	}
	return nil
}
