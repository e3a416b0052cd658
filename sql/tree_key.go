package sql

// ConstraintKind is the kind of a constraint.
type ConstraintKind uint8

// The kinds of constraint.
const (
	CheckConstraint ConstraintKind = iota
	PrimaryKeyConstraint
	UniqueConstraint
	ForeignKeyConstraint
)

func (k ConstraintKind) String() string {
	return [...]string{"CHECK", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY"}[k]
}

// Constraint is a CHECK or a key.
type Constraint struct {
	Pos
	Name Ident
	Kind ConstraintKind
	// Columns holds a key's columns, or the column that a CHECK stands beside.
	Columns []Ident
	Check   *SourceExpr
	// Include and NullsNotDistinct belong to a primary or unique key, which may name UsingIndex instead of columns.
	Include          []Ident
	NullsNotDistinct bool
	UsingIndex       Ident
	References       *References
	Enforcement
	NotValid bool
	// IfColumnAdded is set beside ADD COLUMN IF NOT EXISTS, the action before it.
	IfColumnAdded bool
}

// Enforcement says whether and when a key is checked.
type Enforcement struct {
	NotEnforced       bool
	Deferrable        bool
	InitiallyDeferred bool
}

// References is what a foreign key refers to.
type References struct {
	Table TableName
	// Columns is empty for the table's primary key.
	Columns   []Ident
	MatchFull bool
	// OnUpdate and OnDelete are "restrict", "cascade", "set null", "set default", or empty for NO ACTION.
	OnUpdate, OnDelete string
	OnDeleteColumns    []Ident
}

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	Pos
	Name                Ident
	Table               TableName
	Unique, IfNotExists bool
	Method              Ident
	Keys                []IndexKey
	Include             []Ident
	NullsNotDistinct    bool
	Where               Expr
	NotEnforced         bool
}

// IndexKey is a column or an expression of an index, with its operator class and order.
type IndexKey struct {
	Expr                   Expr
	Class                  string
	Descending, NullsFirst bool
}

// DropConstraint drops a constraint.
type DropConstraint struct {
	Pos
	Name              Ident
	IfExists, Cascade bool
}

// RenameConstraint renames a constraint.
type RenameConstraint struct {
	Pos
	Name, To Ident
}

// ValidateConstraint checks a table's rows against a constraint.
type ValidateConstraint struct {
	Pos
	Name Ident
}

// AlterConstraint changes the parts of a key's Enforcement that the statement mentions.
type AlterConstraint struct {
	Pos
	Name Ident
	Enforcement
	SetsEnforced, SetsDeferral bool
}

func (*CreateIndex) isStatement() {}

func (*Constraint) isAlterAction()         {}
func (*DropConstraint) isAlterAction()     {}
func (*RenameConstraint) isAlterAction()   {}
func (*ValidateConstraint) isAlterAction() {}
func (*AlterConstraint) isAlterAction()    {}
