package sql

// SequenceObject is the kind that DROP SEQUENCE and COMMENT ON SEQUENCE name.
const SequenceObject ObjectKind = "SEQUENCE"

// SequenceOptions are those of a sequence or an identity column. What was not written is nil.
type SequenceOptions struct {
	Type                    *TypeName
	Increment, Start, Cache *int64
	// Min and Max have no value after NO, and Restart has none without WITH.
	Min, Max, Restart *OptionalNumber
	Cycle             *bool
	OwnedBy           *SequenceOwner
	// Name is SEQUENCE NAME.
	Name *TableName
}

// OptionalNumber is an option whose number may be left out.
type OptionalNumber struct{ Value *int64 }

// SequenceOwner is the column of OWNED BY. It is zero for NONE.
type SequenceOwner struct {
	Table  TableName
	Column Ident
}

// CreateSequence is CREATE SEQUENCE.
type CreateSequence struct {
	Pos
	Name                   TableName
	Temporary, IfNotExists bool
	Options                SequenceOptions
}

// AlterSequence is ALTER SEQUENCE, with options or else with a [RenameTo] or a [SetSchema].
type AlterSequence struct {
	Pos
	Name     TableName
	IfExists bool
	Options  SequenceOptions
	Move     AlterAction
}

// Identity is GENERATED ALWAYS or BY DEFAULT AS IDENTITY, or what a serial type stands for.
type Identity struct {
	Always, Serial bool
	Options        SequenceOptions
}

// AddIdentity is ALTER COLUMN … ADD GENERATED … AS IDENTITY.
type AddIdentity struct {
	Pos
	Column   Name
	Identity *Identity
}

// AlterIdentity is ALTER COLUMN with RESTART, SET GENERATED, or SET of a sequence's option.
type AlterIdentity struct {
	Pos
	Column  Name
	Always  *bool
	Options SequenceOptions
}

// DropIdentity is ALTER COLUMN … DROP IDENTITY.
type DropIdentity struct {
	Pos
	Column   Name
	IfExists bool
}

func (*CreateSequence) isStatement() {}
func (*AlterSequence) isStatement()  {}

func (*AddIdentity) isAlterAction()   {}
func (*AlterIdentity) isAlterAction() {}
func (*DropIdentity) isAlterAction()  {}
