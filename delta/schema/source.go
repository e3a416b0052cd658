package schema

import "cmp"

const (
	// KeySource holds a default or a generation expression in PostgreSQL's dialect.
	KeySource = "deltasql.source"
	// KeySourceOf repeats the Spark text that it stands for, which any engine may change.
	KeySourceOf = "deltasql.sourceOf"
)

// Expression returns the generation expression or the default, in Spark SQL.
func (m FieldMetadata) Expression() string { return cmp.Or(m.Text(KeyGeneration), m.Text(KeyDefault)) }

// Source returns the Expression in PostgreSQL's dialect, or "" if that was not kept.
func (m FieldMetadata) Source() string {
	if m.Text(KeySourceOf) != m.Expression() {
		return ""
	}
	return m.Text(KeySource)
}

// WithSource keeps the source of the present Expression or, given "", forgets it.
func (m FieldMetadata) WithSource(source string) FieldMetadata {
	if source == "" {
		return m.Without(KeySource).Without(KeySourceOf)
	}
	return m.WithText(KeySource, source).WithText(KeySourceOf, m.Expression())
}
