// Package expr holds bound scalar expressions and evaluates them on batches.
//
// The binder builds a tree with Registry.Resolve, Coerce and the New functions,
// which check types and insert every cast, so that a kernel sees one physical type.
// A string literal, NULL or parameter has vector.Null as its kind until its context
// gives it a type. Trees are immutable, may share nodes, and hold no subqueries or
// aggregates: those are columns of a plan node below.
//
// Each worker compiles a tree into its own Evaluator or Filter. Kernels run on
// dense vectors, and an operand that only some rows need (a CASE branch, the tail
// of an AND) is computed on just those rows, so that it cannot fail on the others.
// A function of one dictionary column runs on the dictionary.
//
// Functions live in the sub-packages of builtin, and describe themselves through
// the properties of Function, which rules consult in place of names.
package expr

import (
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// Expr is a typed expression. Every node is a pointer to a struct of this file.
type Expr interface {
	Type() *vector.Type
}

// ColumnID names a column throughout one query.
type ColumnID int32

// Column reads a column of the input.
type Column struct {
	ID ColumnID
	// Name only labels the column in plans.
	Name string
	Typ  *vector.Type
}

// Constant is a typed value, or a NULL that may have no type yet.
type Constant struct{ Value vector.Value }

// Literal is quoted text that has no type yet. Coerce and Settle replace it.
type Literal struct {
	Text string
	// Position is where the statement has it, for errors.
	Position int
}

// Param is $Number. Coerce types an untyped Param in place, which is how a
// binder that shares one Param for each number learns the parameters' types.
type Param struct {
	Number int
	Typ    *vector.Type
}

// Call applies a function or operator to arguments of exactly its types.
type Call struct {
	Func *Function
	Args []Expr
	Typ  *vector.Type
}

// Cast converts a value.
type Cast struct {
	Arg  Expr
	To   *vector.Type
	Mode CastMode
}

// CastMode says which conversions are allowed, and what becomes of a value that does not fit.
type CastMode uint8

// The modes. Each of the first three allows what those before it do.
const (
	Implicit   CastMode = iota
	Assignment          // storing in a column
	Explicit            // CAST, which cuts text to its length
	Try                 // TRY_CAST: NULL in place of an error
	Saturating          // for comparing: what is too large becomes larger than any value of the type
)

// Compare compares operands that are stored alike. Their types may still differ
// in alias, length or precision. NaN is the highest number and equals itself.
type Compare struct {
	Op          CompareOp
	Left, Right Expr
}

// CompareOp is a comparison operator.
type CompareOp uint8

// The comparisons. The last two treat NULL as a value.
const (
	Eq CompareOp = iota
	Ne
	Lt
	Le
	Gt
	Ge
	Distinct
	NotDistinct
)

// And is true when all of its operands are.
type And struct{ Args []Expr }

// Or is true when any of its operands is.
type Or struct{ Args []Expr }

// Not negates a boolean.
type Not struct{ Arg Expr }

// IsNull is IS NULL, or IS NOT NULL when negated.
type IsNull struct {
	Arg     Expr
	Negated bool
}

// InList is IN, or NOT IN when negated, over a list that is stored as Arg is.
type InList struct {
	Arg     Expr
	List    []Expr
	Negated bool
}

// Case gives the result of the first true condition. Else is never nil.
type Case struct {
	Whens []When
	Else  Expr
}

// When is one branch of a Case.
type When struct{ Condition, Result Expr }

// Coalesce gives its first operand that is not NULL.
type Coalesce struct{ Args []Expr }

// Field reads a member of a struct.
type Field struct {
	Arg   Expr
	Index int
}

// Type implements Expr.
func (e *Column) Type() *vector.Type { return e.Typ }

// Type implements Expr.
func (e *Constant) Type() *vector.Type { return e.Value.Type }

// Type implements Expr.
func (*Literal) Type() *vector.Type { return vector.NullType }

// Type implements Expr.
func (e *Param) Type() *vector.Type { return e.Typ }

// Type implements Expr.
func (e *Call) Type() *vector.Type { return e.Typ }

// Type implements Expr.
func (e *Cast) Type() *vector.Type { return e.To }

// Type implements Expr.
func (*Compare) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (*And) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (*Or) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (*Not) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (*IsNull) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (*InList) Type() *vector.Type { return vector.BoolType }

// Type implements Expr.
func (e *Case) Type() *vector.Type { return e.Else.Type() }

// Type implements Expr.
func (e *Coalesce) Type() *vector.Type { return e.Args[0].Type() }

// Type implements Expr.
func (e *Field) Type() *vector.Type { return e.Arg.Type().Fields[e.Index].Type }

// Const wraps a value.
func Const(value vector.Value) *Constant { return &Constant{value} }

// Null is the NULL of a type.
func Null(t *vector.Type) *Constant { return Const(vector.NullValue(t)) }

// Bool is TRUE or FALSE.
func Bool(b bool) *Constant { return Const(vector.BoolValue(b)) }

// ValueOf returns the value of a Constant, and whether e is one.
func ValueOf(e Expr) (vector.Value, bool) {
	if c, ok := e.(*Constant); ok {
		return c.Value, true
	}
	return vector.Value{}, false
}

// IsBool reports whether e is the constant TRUE or FALSE that b names.
func IsBool(e Expr, b bool) bool {
	value, ok := ValueOf(e)
	return ok && !value.Null && value.Type.Kind == vector.Bool && value.Bool == b
}

// IsNullConstant reports whether e is a constant NULL.
func IsNullConstant(e Expr) bool {
	value, ok := ValueOf(e)
	return ok && value.Null
}

var compareSymbols = [...]string{"=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}

func (op CompareOp) String() string { return compareSymbols[op] }

// Flip returns the operator that holds with the operands exchanged.
func (op CompareOp) Flip() CompareOp {
	return [...]CompareOp{Eq, Ne, Gt, Ge, Lt, Le, Distinct, NotDistinct}[op]
}

// Negate returns the operator that is false where op is true, and true where it is false.
func (op CompareOp) Negate() CompareOp {
	return [...]CompareOp{Ne, Eq, Ge, Gt, Le, Lt, NotDistinct, Distinct}[op]
}

// IsStrict reports whether a NULL operand makes the comparison NULL.
func (op CompareOp) IsStrict() bool { return op < Distinct }

// Holds reports whether op is true of two values whose order is negative, zero or positive.
func (op CompareOp) Holds(order int) bool {
	switch op {
	case Eq, NotDistinct:
		return order == 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	case Ge:
		return order >= 0
	default:
		return order != 0
	}
}

// TypesOf returns the type of each expression.
func TypesOf(exprs []Expr) []*vector.Type { return lists.Map(exprs, Expr.Type) }
