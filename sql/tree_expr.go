package sql

// Expr is a value expression. Parentheses leave no node.
type Expr interface {
	Node
	isExpr()
}

// LiteralKind tells how a literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral    LiteralKind = iota
	BoolLiteral                // "true" or "false"
	IntegerLiteral             // decimal digits, of any magnitude
	DecimalLiteral             // has a point or an exponent
	StringLiteral              // with its escapes resolved
)

// Literal is a constant. A minus sign before a number is part of its Value.
type Literal struct {
	Pos
	Kind  LiteralKind
	Value string
}

// ColumnRef is a name such as c, t.c or t.c.field.
type ColumnRef struct {
	Pos
	Parts Name
}

// Star is *, t.* or (record).*.
type Star struct {
	Pos
	Qualifier Name
	// Record is set for (record).*.
	Record Expr
	// Except lists the columns of * EXCEPT (…).
	Except []Name
}

// Param is $1, $2 and so on.
type Param struct {
	Pos
	Number int
}

// Default is the keyword DEFAULT, in VALUES or an assignment.
type Default struct{ Pos }

// Unary is a prefix operator other than NOT.
type Unary struct {
	Pos
	Op      string
	Operand Expr
}

// Binary is an infix operator; Pos is the operator's. != is spelled <>, and
// OPERATOR(pg_catalog.~) is ~.
type Binary struct {
	Pos
	Op          string
	Left, Right Expr
}

// And joins two or more conditions.
type And struct {
	Pos
	Terms []Expr
}

// Or joins two or more conditions.
type Or struct {
	Pos
	Terms []Expr
}

// Not negates a condition.
type Not struct {
	Pos
	Operand Expr
}

// IsTest is what follows IS.
type IsTest uint8

// The tests of IS.
const (
	IsNull IsTest = iota
	IsTrue
	IsFalse
	IsUnknown
)

// Is is x IS [NOT] NULL, TRUE, FALSE or UNKNOWN.
type Is struct {
	Pos
	Operand Expr
	Test    IsTest
	Not     bool
}

// IsDistinct is IS [NOT] DISTINCT FROM. Spark's <=> is the form with Not.
type IsDistinct struct {
	Pos
	Left, Right Expr
	Not         bool
}

// Between is x [NOT] BETWEEN [SYMMETRIC] low AND high.
type Between struct {
	Pos
	Operand, Low, High Expr
	Not, Symmetric     bool
}

// In is x [NOT] IN with either a List or a Query.
type In struct {
	Pos
	Operand Expr
	List    []Expr
	Query   *Query
	Not     bool
}

// LikeKind is a pattern language.
type LikeKind uint8

// The pattern languages. Spark's RLIKE is a Binary.
const (
	PlainLike LikeKind = iota
	ILike
	SimilarTo
)

// Like is x [NOT] LIKE, ILIKE or SIMILAR TO pattern [ESCAPE e].
type Like struct {
	Pos
	Kind                     LikeKind
	Operand, Pattern, Escape Expr
	Not                      bool
}

// Quantified is x op ANY or ALL with either an Array or a Query. LIKE and
// ILIKE appear as the operators ~~, !~~, ~~* and !~~*.
type Quantified struct {
	Pos
	Op    string
	All   bool
	Left  Expr
	Array Expr
	Query *Query
}

// Exists is EXISTS (query).
type Exists struct {
	Pos
	Query *Query
}

// Subquery is a query used as a value.
type Subquery struct {
	Pos
	Query *Query
}

// Array is ARRAY[…], Spark's array(…), or ARRAY(query) when Query is set.
type Array struct {
	Pos
	Elements []Expr
	Query    *Query
	// Ragged is set for Spark's array(…), whose elements may be arrays of any length.
	Ragged bool
}

// Row is ROW(…) or a parenthesised list of two or more values.
type Row struct {
	Pos
	Fields []Expr
}

// Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a [Case].
type When struct{ Condition, Result Expr }

// Cast is CAST(x AS t), x::t, TRY_CAST(x AS t) or a typed literal. The units
// of INTERVAL '3' DAY move into the string: it is '3 day'::interval.
type Cast struct {
	Pos
	Operand Expr
	Type    *TypeName
	Try     bool
}

// Collate is x COLLATE name.
type Collate struct {
	Pos
	Operand   Expr
	Collation Name
}

// Subscript is x[index].
type Subscript struct {
	Pos
	Operand, Index Expr
	// Chained is set if it directly follows another subscript or slice, with no parenthesis between.
	Chained bool
}

// Slice is x[low:high]. Either bound may be nil.
type Slice struct {
	Pos
	Operand, Low, High Expr
	// Chained is as in Subscript.
	Chained bool
}

// Field is (x).name, or .name after a subscript or a call.
type Field struct {
	Pos
	Operand Expr
	Name    Ident
}

// Call is a call of a scalar, aggregate, window or table function. COALESCE,
// NULLIF, GREATEST, LEAST and GROUPING are calls, as are these forms:
//
//	EXTRACT(f FROM x)            extract('f', x)
//	SUBSTRING(s FROM a FOR b)    substring(s, a, b)
//	POSITION(a IN b)             strpos(b, a)
//	TRIM(LEADING c FROM s)       ltrim(s, c); likewise rtrim and btrim
//	OVERLAY(s PLACING r FROM a)  overlay(s, r, a)
//	x AT TIME ZONE z             timezone(z, x)
//	(a, b) OVERLAPS (c, d)       overlaps(a, b, c, d)
//	CURRENT_DATE, USER, …        current_date(), current_user(), …
type Call struct {
	Pos
	// Schema is empty for pg_catalog too. Both are folded.
	Schema, Name string
	// InCatalog says that pg_catalog was written.
	InCatalog bool
	// Label is the name of a result column that has no alias.
	Label string
	Args  []Expr
	// Named holds the arguments written name => value.
	Named []NamedArg
	// Star is set for count(*), which has no Args.
	Star     bool
	Distinct bool
	// Variadic is set when the last argument is marked VARIADIC.
	Variadic    bool
	OrderBy     []OrderItem
	WithinGroup []OrderItem
	Filter      Expr
	IgnoreNulls bool
	Over        *Window
}

// AggregateSyntax names a part of a call that only aggregates take, or is empty.
func (call *Call) AggregateSyntax() string {
	switch {
	case call.Star:
		return call.Name + "(*)"
	case call.Distinct:
		return "DISTINCT"
	case call.WithinGroup != nil:
		return "WITHIN GROUP"
	case call.OrderBy != nil:
		return "ORDER BY"
	case call.Filter != nil:
		return "FILTER"
	case call.IgnoreNulls:
		return "IGNORE NULLS"
	}
	return ""
}

// NamedArg is an argument written name => value.
type NamedArg struct {
	Name  Ident
	Value Expr
}

// Window is what follows OVER, or AS in a WINDOW clause.
type Window struct {
	Pos
	// Base names the window that this one refers to or extends.
	Base        Ident
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units of a frame.
const (
	FrameRange FrameUnit = iota
	FrameRows
	FrameGroups
)

// BoundKind is the kind of one end of a frame.
type BoundKind uint8

// The ends of a frame, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	OffsetPreceding
	CurrentRow
	OffsetFollowing
	UnboundedFollowing
)

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The rows that a frame can exclude.
const (
	ExcludeNoOthers Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Frame is a window frame. The parser fills in an omitted End, and rejects
// ends whose kinds are out of order.
type Frame struct {
	Pos
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    Exclusion
}

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr
}

func (*Literal) isExpr()        {}
func (*ColumnRef) isExpr()      {}
func (*Star) isExpr()           {}
func (*Param) isExpr()          {}
func (*Default) isExpr()        {}
func (*Unary) isExpr()          {}
func (*Binary) isExpr()         {}
func (*And) isExpr()            {}
func (*Or) isExpr()             {}
func (*Not) isExpr()            {}
func (*Is) isExpr()             {}
func (*IsDistinct) isExpr()     {}
func (*Between) isExpr()        {}
func (*In) isExpr()             {}
func (*Like) isExpr()           {}
func (*Quantified) isExpr()     {}
func (*Exists) isExpr()         {}
func (*Subquery) isExpr()       {}
func (*SubqueryColumn) isExpr() {}
func (*Array) isExpr()          {}
func (*Row) isExpr()            {}
func (*Case) isExpr()           {}
func (*Cast) isExpr()           {}
func (*Collate) isExpr()        {}
func (*Subscript) isExpr()      {}
func (*Slice) isExpr()          {}
func (*Field) isExpr()          {}
func (*Call) isExpr()           {}
