package expr

import (
	"maps"
	"slices"
)

// Registry maps names to functions. Once filled it is only read, and may be shared.
// The zero Registry is empty.
type Registry struct {
	byName map[string][]*Function
	topics []Topic
}

// Topic is a section of the function reference.
type Topic struct {
	Title     string
	Functions []*Function
}

// Add registers functions under a topic. Among signatures that fit a call equally well, the first wins.
func (r *Registry) Add(topic string, functions ...*Function) {
	if r.byName == nil {
		r.byName = map[string][]*Function{}
	}
	for _, f := range functions {
		r.byName[f.Name] = append(r.byName[f.Name], f)
	}
	at := slices.IndexFunc(r.topics, func(t Topic) bool { return t.Title == topic })
	if at < 0 {
		at = len(r.topics)
		r.topics = append(r.topics, Topic{Title: topic})
	}
	r.topics[at].Functions = append(r.topics[at].Functions, functions...)
}

// Has reports whether a function or operator has the name.
func (r *Registry) Has(name string) bool { return len(r.byName[name]) > 0 }

// Names lists the functions and operators in order.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.byName)) }

// Signatures lists the functions of one name.
func (r *Registry) Signatures(name string) []*Function { return r.byName[name] }

// Topics lists every function, in the order of registration.
func (r *Registry) Topics() []Topic { return r.topics }
