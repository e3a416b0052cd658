package sql

// The kinds of object that CREATE TYPE and CREATE DOMAIN make. A domain is a type too.
const (
	TypeObject   ObjectKind = "TYPE"
	DomainObject ObjectKind = "DOMAIN"
)

// CreateType is CREATE TYPE … AS ENUM with Labels, or a composite type's with Attributes.
type CreateType struct {
	Pos
	Name       TableName
	Enum       bool
	Labels     []string
	Attributes []*ColumnDef
}

// CreateDomain is CREATE DOMAIN.
type CreateDomain struct {
	Pos
	Name    TableName
	Type    *TypeName
	NotNull bool
	Default *SourceExpr
	Checks  []*Constraint
}

// AlterType is ALTER TYPE or ALTER DOMAIN. Its actions are those of a table: an attribute
// stands for a column, and a domain's own default and NOT NULL name none.
type AlterType struct {
	Pos
	Kind    ObjectKind
	Name    TableName
	Actions []AlterAction
}

// AddLabel is ADD VALUE. The label comes last unless it has a Neighbour.
type AddLabel struct {
	Pos
	Label               string
	Neighbour           *string
	Before, IfNotExists bool
}

// RenameLabel is RENAME VALUE.
type RenameLabel struct {
	Pos
	Label, To string
}

// CommentOnType is COMMENT ON TYPE or DOMAIN, or on a domain's Constraint. Text is empty for IS NULL.
type CommentOnType struct {
	Pos
	Kind       ObjectKind
	Name       TableName
	Constraint Ident
	Text       string
}

func (*CreateType) isStatement()    {}
func (*CreateDomain) isStatement()  {}
func (*AlterType) isStatement()     {}
func (*CommentOnType) isStatement() {}

func (*AddLabel) isAlterAction()    {}
func (*RenameLabel) isAlterAction() {}
