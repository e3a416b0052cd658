package vector

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// Definition is what CREATE TYPE or CREATE DOMAIN said. Tables store it as JSON, so that they
// can be read without their catalog. It is immutable: change a copy.
type Definition struct {
	// ID is that of the catalog's entry. The type of its arrays has the OID after this one.
	ID     string `json:"id"`
	OID    uint32 `json:"oid"`
	Schema string `json:"schema"`
	Name   string `json:"name"`

	// Labels are an enum's in their order, or the names of a composite type's attributes.
	Labels []string `json:"labels,omitempty"`
	// Renames are all that an enum's labels have had, so that a value of an older table keeps its meaning.
	Renames []Rename `json:"renames,omitempty"`

	// The rest is a domain's. Its expressions are PostgreSQL's SQL, whose names SearchPath resolves.
	NotNull    bool     `json:"notNull,omitempty"`
	Default    string   `json:"default,omitempty"`
	Checks     []Check  `json:"checks,omitempty"`
	SearchPath []string `json:"searchPath,omitempty"`

	ranks map[string]uint32
}

// Rename is one ALTER TYPE … RENAME VALUE.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Check is a domain's constraint.
type Check struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
	NotValid  bool   `json:"notValid,omitempty"`
	Comment   string `json:"comment,omitempty"`
}

// EnumOf returns the enum of a definition.
func EnumOf(definition Definition) *Type {
	definition.ranks = make(map[string]uint32, len(definition.Labels))
	for rank, label := range definition.Labels {
		definition.ranks[label] = uint32(rank)
	}
	return &Type{Kind: Enum, Named: &definition}
}

// CompositeOf returns the composite type that has a definition's name, and these attributes.
func CompositeOf(definition Definition, attributes []Field) *Type {
	definition.Labels = nil
	for _, attribute := range attributes {
		definition.Labels = append(definition.Labels, attribute.Name)
	}
	return &Type{Kind: Struct, Fields: attributes, Named: &definition}
}

// DomainOver returns the domain of a definition.
func DomainOver(base *Type, definition Definition) *Type {
	return base.WithDomains(append(slices.Clip(base.Domains), &definition))
}

// WithDomains returns t under other domains, or under none.
func (t *Type) WithDomains(domains []*Definition) *Type {
	if len(t.Domains)+len(domains) == 0 {
		return t
	}
	changed := *t
	changed.Domains = domains
	return &changed
}

// Domain returns the definition of the domain that t is, or nil.
func (t *Type) Domain() *Definition {
	if len(t.Domains) == 0 {
		return nil
	}
	return t.Domains[len(t.Domains)-1]
}

// Base returns the type that a domain was declared over, which may be another domain.
func (t *Type) Base() *Type { return t.WithDomains(t.Domains[:len(t.Domains)-1]) }

// Definition returns that of the domain, the enum or the composite type that t is, or nil.
func (t *Type) Definition() *Definition {
	if domain := t.Domain(); domain != nil {
		return domain
	}
	return t.Named
}

// IsComposite reports whether t is a struct that CREATE TYPE has named.
func (t *Type) IsComposite() bool { return t.Kind == Struct && t.Named != nil }

// IsDefined reports whether t is a domain, an enum or a composite type.
func (t *Type) IsDefined() bool { return t.Definition() != nil }

// Has reports whether t itself is the defined type with an ID, or a domain over it.
func (t *Type) Has(id string) bool {
	return t.Named != nil && t.Named.ID == id || slices.ContainsFunc(t.Domains, func(d *Definition) bool { return d.ID == id })
}

// Holds reports whether t Has a defined type at any depth.
func (t *Type) Holds(id string) bool {
	return t.Contains(func(part *Type) bool { return part.Has(id) })
}

// SameDomains compares what Equal leaves out of two equal types, at any depth.
func (t *Type) SameDomains(other *Type) bool {
	return slices.EqualFunc(t.Domains, other.Domains, (*Definition).IsVersionOf) &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Type.SameDomains(b.Type) })
}

// IsVersionOf reports whether two definitions are of one type, perhaps before and after an ALTER TYPE.
func (d *Definition) IsVersionOf(other *Definition) bool {
	return d != nil && other != nil && d.ID == other.ID
}

// IsOlderThan orders the versions of an enum, which can only gain labels and renames.
func (d *Definition) IsOlderThan(other *Definition) bool {
	return len(d.Labels)+len(d.Renames) < len(other.Labels)+len(other.Renames)
}

func (d *Definition) hasValuesOf(other *Definition) bool {
	return d == other || d.IsVersionOf(other) && len(d.Renames) == len(other.Renames) && slices.Equal(d.Labels, other.Labels)
}

// Rank is the place of a label in an enum's order.
func (d *Definition) Rank(label string) (rank int, isLabel bool) {
	found, isLabel := d.ranks[label]
	return int(found), isLabel
}

// Relabel returns what another version of an enum calls a label.
func (d *Definition) Relabel(label string, other *Definition) string {
	shared := min(len(d.Renames), len(other.Renames))
	for _, rename := range slices.Backward(d.Renames[shared:]) {
		if label == rename.To {
			label = rename.From
		}
	}
	for _, rename := range other.Renames[shared:] {
		if label == rename.From {
			label = rename.To
		}
	}
	return label
}

// appendKey puts text that is no label, which only another engine can have stored, after all labels.
func (d *Definition) appendKey(dst []byte, label string) []byte {
	if rank, isLabel := d.ranks[label]; isLabel {
		return binary.BigEndian.AppendUint32(dst, rank)
	}
	return append(append(dst, 0xff), label...)
}

func (d *Definition) compareLabels(a, b string) int {
	x, knowsA := d.ranks[a]
	y, knowsB := d.ranks[b]
	switch {
	case knowsA && knowsB:
		return cmp.Compare(x, y)
	case knowsA || knowsB:
		return compareBools(knowsB, knowsA)
	}
	return strings.Compare(a, b)
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_$]*$`)

// String spells the name as SQL does under the default search path.
func (d *Definition) String() string {
	quote := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	if d.Schema == "public" {
		return quote(d.Name)
	}
	return quote(d.Schema) + "." + quote(d.Name)
}

// HasDomains reports whether t, or a type at any depth in it, is a domain.
func (t *Type) HasDomains() bool {
	return t.Contains(func(part *Type) bool { return len(part.Domains) > 0 })
}

// HasNotNullDomain reports whether t itself is under a domain that forbids NULL.
func (t *Type) HasNotNullDomain() bool {
	return slices.ContainsFunc(t.Domains, func(d *Definition) bool { return d.NotNull })
}
