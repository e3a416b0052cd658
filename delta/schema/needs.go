package schema

import "strings"

// keyNeeds begins the keys under which a field names, by their IDs, the objects of a catalog that it rests on.
const keyNeeds = "deltasql.needs."

// WithNeeds returns a copy that says which objects one aspect of the field, such as its "default", rests on.
func (m FieldMetadata) WithNeeds(aspect string, ids ...string) FieldMetadata {
	if len(ids) == 0 {
		return m.Without(keyNeeds + aspect)
	}
	return m.WithText(keyNeeds+aspect, strings.Join(ids, " "))
}

// Needs lists what WithNeeds said of an aspect.
func (m FieldMetadata) Needs(aspect string) []string {
	return strings.Fields(m.Text(keyNeeds + aspect))
}

// Needs lists the objects that any field rests on, in no order and perhaps repeatedly.
func (s Schema) Needs() []string {
	var ids []string
	for field := range s.All() {
		for key := range field.Metadata {
			if aspect, ok := strings.CutPrefix(key, keyNeeds); ok {
				ids = append(ids, field.Metadata.Needs(aspect)...)
			}
		}
	}
	return ids
}
