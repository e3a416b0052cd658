package parquet

import (
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/vector"
)

// encodingSet has a bit for each encoding that a chunk's pages use.
type encodingSet uint32

const (
	ownEncodings encodingSet = 1<<plainEncoding | 1<<rleEncoding
	// commonEncodings are those that every reader takes, whoever the footer says wrote them.
	commonEncodings = ownEncodings | 1<<dictionaryEncoding | 1<<plainDictionaryEncoding | 1<<bitPackedEncoding
	// lastEncoding stands for all that are out of range.
	lastEncoding = 31
)

func (s encodingSet) list() (encodings []int64) {
	for e := range int64(lastEncoding + 1) {
		if s>>e&1 == 1 {
			encodings = append(encodings, e)
		}
	}
	return encodings
}

// storedAlike compares a file of another writer with a schema. It returns nil unless they have the same
// columns, all leaves, and otherwise tells for each whether its values are stored as the schema stores them.
func (f *footer) storedAlike(schema *writtenSchema) ([]bool, error) {
	own, err := parseFooter(encodeFooter(schema, nil, 0, 0), 0)
	if err != nil || f.misnamed || len(f.root.fields) != len(own.root.fields) {
		return nil, err
	}
	alike := make([]bool, len(f.leaves))
	for i, ours := range own.root.fields {
		theirs := f.root.fields[i]
		if ours.shape != leafShape || theirs.shape != leafShape || ours.name != theirs.name || ours.id != 0 && ours.id != theirs.id {
			return nil, nil
		}
		alike[i] = ours.annotation == theirs.annotation && ours.stored == theirs.stored &&
			ours.plainSize() == theirs.plainSize() && ours.levels == theirs.levels
	}
	return alike, nil
}

// mayAdopt reports whether another writer's chunk, with its bounds, can stand in a file that names us as its writer.
// Other writers do not say whether floats include a NaN.
func (c *chunkInfo) mayAdopt(t *vector.Type) bool {
	return c.ordered && c.encodings&^commonEncodings == 0 && c.dictionarySize >= 0 &&
		!t.IsFloat() && (!isText(t) || utf8.Valid(c.min) && utf8.Valid(c.max))
}
