package action

import (
	"time"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// CommitInfo is the JSON in which a writer describes its commit. It is free-form and may be empty.
type CommitInfo string

// Text returns a member: a string's content, or the JSON of any other value but null.
func (c CommitInfo) Text(key string) (string, bool) {
	value := jsontext.Find(string(c), key)
	return jsontext.Unquote(value), value != "" && value != "null"
}

// Members returns the keys and values of a member that is an object, as Text does. It leaves out nulls.
func (c CommitInfo) Members(key string) (members [][2]string, isObject bool) {
	object := jsontext.Find(string(c), key)
	for name, value := range jsontext.Members(object) {
		if value != "null" {
			members = append(members, [2]string{name, jsontext.Unquote(value)})
		}
	}
	return members, object != "" && object[0] == '{'
}

// InCommitTimestamp returns the time that the commit states as its own, if it does.
func (c CommitInfo) InCommitTimestamp() (time.Time, bool) {
	millis, ok := logjson.ParseCount(jsontext.Find(string(c), "inCommitTimestamp"))
	return time.UnixMilli(millis), ok
}
