package action

import (
	"slices"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// unparsed is what a file action of another engine holds that our fields cannot.
// It is nil for nearly all of them, and is written back in commits.
type unparsed struct {
	others logjson.Members
	// nullTags are the keys whose value is null, which reads as "".
	nullTags []string
}

// passedOver is a known member that is not kept.
type passedOver struct{}

// UnmarshalJSON implements json.Unmarshaler.
func (*passedOver) UnmarshalJSON([]byte) error { return nil }

var addMembers = logjson.FieldNames[Add]()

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
	object := jsontext.Find(line, "add")
	a.unparsed = &unparsed{others: logjson.Besides(object, addMembers...)}
	for key, value := range jsontext.Members(jsontext.Find(object, "tags")) {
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
	for kind, action := range jsontext.Members(line) {
		b = append(jsontext.AppendKey(b, kind), '{')
		for key, value := range jsontext.Members(action) {
			if key == "tags" {
				value = u.withNullTags(value)
			}
			b = append(jsontext.AppendKey(b, key), value...)
		}
		b = u.others.CloseObject(b)
	}
	return append(b, "}\n"...)
}

func (u *unparsed) withNullTags(object string) string {
	var tags logjson.Members
	for key, value := range jsontext.Members(object) {
		if value == `""` && u.isNullTag(key) {
			value = "null"
		}
		tags = append(tags, jsontext.Pair{Key: key, Value: value})
	}
	return string(tags.CloseObject([]byte{'{'}))
}

// IsNullTag reports whether a tag is written as null.
func (a *Add) IsNullTag(key string) bool { return a.Tags[key] == "" && a.unparsed.isNullTag(key) }

// KeepNullTags notes that tags which read as "" were null, in an action that has nothing else unparsed.
func (a *Add) KeepNullTags(keys []string) { a.unparsed = &unparsed{nullTags: keys} }

// Source is a table that is being cloned.
type Source interface {
	ProtocolAndMetadata() (tabledef.Protocol, *tabledef.Metadata)
}

// CopyUnknownMembers gives the protocol and metadata of a clone what the source's have that is not understood.
func (a Actions) CopyUnknownMembers(source Source) {
	protocol, metadata := source.ProtocolAndMetadata()
	if a.Protocol != nil {
		a.Protocol.KeepUnknownOf(protocol)
	}
	if a.Metadata != nil {
		a.Metadata.KeepUnknownOf(metadata)
	}
}
