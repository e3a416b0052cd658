package tabledef

import (
	"encoding/json"
	"strings"
)

// propCheckNotePrefix, with a CHECK constraint's name, is the property that holds its CheckNote.
const propCheckNotePrefix = "deltasql.check."

// CheckNote is what Delta has no place for beside a CHECK constraint.
type CheckNote struct {
	// Name is set if it has capitals, which Delta's has not.
	Name    string `json:"name,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Source is the condition in PostgreSQL's dialect, if Spark's text does not give that back.
	Source string `json:"source,omitempty"`
}

// storedNote repeats the constraint's text, so that it says nothing of another that some engine puts under the name.
type storedNote struct {
	CheckNote
	Of string `json:"of"`
}

// CheckNote returns the note on a constraint, which may be empty.
func (p Properties) CheckNote(name string) CheckNote {
	var note storedNote
	if json.Unmarshal([]byte(p[propCheckNotePrefix+name]), &note) != nil || note.Of != p[PropConstraintPrefix+name] {
		return CheckNote{}
	}
	return note.CheckNote
}

// SetCheck stores a constraint's text in Spark SQL, and its note.
func (p Properties) SetCheck(name, condition string, note CheckNote) {
	p.DropCheck(name)
	p[PropConstraintPrefix+name] = condition
	if note.Name == strings.ToLower(note.Name) {
		note.Name = ""
	}
	if note != (CheckNote{}) {
		encoded, _ := json.Marshal(storedNote{note, condition}) // strings cannot fail
		p[propCheckNotePrefix+name] = string(encoded)
	}
}

// DropCheck removes a constraint with its note.
func (p Properties) DropCheck(name string) {
	delete(p, PropConstraintPrefix+name)
	delete(p, propCheckNotePrefix+name)
}

// IsOfCheck reports whether a property holds a constraint or its note.
func IsOfCheck(key string) bool {
	return strings.HasPrefix(key, PropConstraintPrefix) || strings.HasPrefix(key, propCheckNotePrefix)
}
