package catalog

import "encoding/json"

// Type is the definition of an enum, a domain or a composite type.
type Type struct {
	// Field is a Delta field of the type, whose metadata says all about it, as a column's does.
	Field json.RawMessage `json:"field"`
}
