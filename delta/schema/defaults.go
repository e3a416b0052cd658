package schema

import "cmp"

// Keys of field metadata for what only deltasql computes.
const (
	// KeyOwnDefault is a default in PostgreSQL's dialect. In it $1, $2 and so on stand for the objects that DefaultAspect needs.
	KeyOwnDefault = "deltasql.default"
	// KeyOwnIdentity makes an identity of a column whose default draws from a sequence. It is true for GENERATED ALWAYS.
	KeyOwnIdentity = "deltasql.identityAlways"
	// KeySerial says that a Delta identity column was declared serial.
	KeySerial = "deltasql.serial"
)

// DefaultAspect is the aspect of a field under which its default needs objects.
const DefaultAspect = "default"

// Default returns the text of a field's default in either dialect, or "".
func (m FieldMetadata) Default() string { return cmp.Or(m.Text(KeyDefault), m.Text(KeyOwnDefault)) }

// WithoutDefault returns a copy that has no default.
func (m FieldMetadata) WithoutDefault() FieldMetadata {
	return m.Without(KeyDefault).Without(KeyOwnDefault).WithNeeds(DefaultAspect)
}

// WithOwnDefault returns a copy with a default that other engines do not see.
func (m FieldMetadata) WithOwnDefault(text string, needs ...string) FieldMetadata {
	return m.WithoutDefault().WithText(KeyOwnDefault, text).WithNeeds(DefaultAspect, needs...)
}
