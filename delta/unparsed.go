package delta

import (
	"bytes"
	"encoding/json"
	"slices"
)

// unparsed is what a file action of another engine holds that our fields cannot.
// It is nil for nearly all of them, and is written back in commits.
type unparsed struct {
	others members
	// nullTags are the keys whose value is null, which reads as "".
	nullTags []string
}

// passedOver is a known member that is not kept.
type passedOver struct{}

// UnmarshalJSON implements json.Unmarshaler.
func (*passedOver) UnmarshalJSON([]byte) error { return nil }

func (l layout[T]) names() []string {
	names := make([]string, len(l.attributes))
	for i, a := range l.attributes {
		names[i] = a.Name
	}
	return names
}

func (a *Add) hasEmptyTag() bool {
	for _, value := range a.Tags {
		if value == "" {
			return true
		}
	}
	return false
}

// keepUnparsed takes from the action's line in the log what decoding it has lost.
func (a *Add) keepUnparsed(line string) {
	object := jsonMember(line, "add")
	a.unparsed = &unparsed{others: membersBesides(object, addLayout.names()...)}
	for key, value := range jsonMembers(jsonMember(object, "tags")) {
		if value == "null" {
			a.unparsed.nullTags = append(a.unparsed.nullTags, key)
		}
	}
}

func (u *unparsed) isNullTag(key string) bool { return u != nil && slices.Contains(u.nullTags, key) }

// ofTags is the part that a remove action shares with its add.
func (u *unparsed) ofTags() *unparsed {
	if u == nil || u.nullTags == nil {
		return nil
	}
	return &unparsed{nullTags: u.nullTags}
}

// restore puts what was not parsed back into a line that holds one action.
func (u *unparsed) restore(line string) []byte {
	b := []byte{'{'}
	for kind, action := range jsonMembers(line) {
		b = append(appendJSONKey(b, kind), '{')
		for key, value := range jsonMembers(action) {
			if key == "tags" {
				value = u.withNullTags(value)
			}
			b = append(appendJSONKey(b, key), value...)
		}
		b = u.others.closeObject(b)
	}
	return append(b, "}\n"...)
}

func (u *unparsed) withNullTags(object string) string {
	var tags members
	for key, value := range jsonMembers(object) {
		if value == `""` && u.isNullTag(key) {
			value = "null"
		}
		tags = append(tags, member{key, value})
	}
	return string(tags.closeObject([]byte{'{'}))
}

// protocolFields has Protocol's fields without its methods.
type protocolFields Protocol

// UnmarshalJSON implements json.Unmarshaler.
func (p *Protocol) UnmarshalJSON(data []byte) error {
	p.others = membersBesides(string(data), protocolLayout.names()...)
	return json.Unmarshal(data, (*protocolFields)(p))
}

// MarshalJSON implements json.Marshaler.
func (p *Protocol) MarshalJSON() ([]byte, error) {
	object, err := json.Marshal((*protocolFields)(p))
	if err != nil {
		return nil, err
	}
	return p.others.closeObject(bytes.TrimSuffix(object, []byte("}"))), nil
}

// CopyUnknownMembers gives the protocol and metadata of a clone what the source's have that is not understood.
func (a Actions) CopyUnknownMembers(source *Snapshot) {
	if a.Protocol != nil {
		a.Protocol.others = source.Protocol.others
	}
	if a.Metadata != nil {
		a.Metadata.others = source.Metadata.others
		a.Metadata.nullProperties = source.Metadata.nullProperties
	}
}
