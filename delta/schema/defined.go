package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// A field of a defined type has that type's whole definition, as JSON in a string, so that it reads without a catalog.
// The keys are those of its SQL type with one of these at the end.
const (
	namedSuffix   = ".definition"
	domainsSuffix = ".domains"
)

// How field metadata names the kinds of defined type.
const (
	enumNote      = "enum"
	compositeNote = "composite"
)

// typeAspect is the aspect of a field that needs its defined types.
const typeAspect = "type"

// noted returns the zero value if the key is missing or damaged, so that the field reads as the type that stores it.
func noted[T vector.Definition | []vector.Definition](metadata FieldMetadata, key string) (value T, ok bool) {
	ok = metadata.Has(key) && json.Unmarshal([]byte(metadata.Text(key)), &value) == nil
	return value, ok
}

func withNote[T vector.Definition | []vector.Definition](metadata FieldMetadata, key string, value T) FieldMetadata {
	text, _ := json.Marshal(value) // of strings, numbers and booleans
	return metadata.WithText(key, string(text))
}

// withDefinitions returns a stored type as the enum, the composite type and the domains that the metadata says it is.
// A struct whose fields another engine has changed is no longer the composite type.
func withDefinitions(t *vector.Type, metadata FieldMetadata, key string) *vector.Type {
	if !metadata.Has(keyNeeds + typeAspect) {
		return t
	}
	hasName := func(label string, field vector.Field) bool { return label == field.Name }
	switch named, ok := noted[vector.Definition](metadata, key+namedSuffix); {
	case !ok:
	case t.Kind == vector.String && metadata.Text(key) == enumNote:
		t = vector.EnumOf(named)
	case t.Kind == vector.Struct && slices.EqualFunc(named.Labels, t.Fields, hasName):
		t = vector.CompositeOf(named, t.Fields)
	}
	if domains, ok := noted[[]vector.Definition](metadata, key+domainsSuffix); ok {
		for _, domain := range domains {
			t = vector.DomainOver(t, domain)
		}
	}
	return t
}

func noteDefinitions(t *vector.Type, owner *Field, key string) {
	if !t.IsDefined() {
		return
	}
	ids := owner.Metadata.Needs(typeAspect)
	if t.Named != nil {
		note := enumNote
		if t.IsComposite() {
			note = compositeNote
		}
		owner.Metadata = withNote(owner.Metadata.WithText(key, note), key+namedSuffix, *t.Named)
		ids = append(ids, t.Named.ID)
	}
	var domains []vector.Definition
	for _, domain := range t.Domains {
		domains = append(domains, *domain)
		ids = append(ids, domain.ID)
	}
	if domains != nil {
		owner.Metadata = withNote(owner.Metadata, key+domainsSuffix, domains)
	}
	owner.Metadata = owner.Metadata.WithNeeds(typeAspect, ids...)
}

// Redefine gives every field that has a type the later definition of it. No stored type changes.
func (s Schema) Redefine(definition vector.Definition) {
	for field := range s.All() {
		for key := range field.Metadata {
			if strings.HasPrefix(key, keySQLType) {
				field.Metadata = redefined(field.Metadata, key, definition)
			}
		}
	}
}

func redefined(metadata FieldMetadata, key string, definition vector.Definition) FieldMetadata {
	if named, ok := noted[vector.Definition](metadata, key); ok && named.ID == definition.ID {
		return withNote(metadata, key, definition)
	}
	domains, _ := noted[[]vector.Definition](metadata, key)
	if at := slices.IndexFunc(domains, func(d vector.Definition) bool { return d.ID == definition.ID }); at >= 0 {
		domains[at] = definition
		return withNote(metadata, key, domains)
	}
	return metadata
}

// NotesType reports whether the field itself, or an element, key or value of it, is of a defined type.
func (f Field) NotesType() bool { return f.Metadata.Has(keyNeeds + typeAspect) }
