package parquet

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// CheckNames refuses a file whose schema and row groups name a column differently.
// No checksum covers the footer, and a column whose name is damaged would be read as missing.
func (f *File) CheckNames() error {
	if f.misnamed {
		return f.object.blame(errors.New("its schema and its row groups name a column differently"))
	}
	return nil
}

// namesAgree compares the path of each leaf under an element with those of the first row group's chunks.
func namesAgree(meta *metadata.FileMetaData, root *element) bool {
	if len(meta.RowGroups) == 0 {
		return true
	}
	chunks := meta.RowGroups[0].Columns
	var agrees func(e *element, path []string) bool
	agrees = func(e *element, path []string) bool {
		if !e.isGroup {
			if len(chunks) == 0 {
				return false
			}
			stated := chunks[0].MetaData.PathInSchema
			chunks = chunks[1:]
			return slices.Equal(stated, path)
		}
		return !slices.ContainsFunc(e.children, func(child *element) bool { return !agrees(child, append(path, child.name)) })
	}
	return agrees(root, make([]string, 0, 8))
}
