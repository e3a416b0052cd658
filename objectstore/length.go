package objectstore

import (
	"cmp"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// portableKeyBytes lets a table on a store without a limit be copied to one that has.
	portableKeyBytes = 1024
	// maxNameBytes is the limit of file systems and MinIO on a file's or folder's own name.
	maxNameBytes = 255
)

// KeyRoom is how many bytes a writer should add to a folder's key at most.
func KeyRoom(folder Location) int {
	return cmp.Or(folder.Kind().MaxKeyBytes, portableKeyBytes) - len(folder.Key())
}

// CheckLength refuses a path that is too long for its store.
func CheckLength(at Location) *sqlerr.Error {
	if kind := at.Kind(); kind.MaxKeyBytes > 0 && len(at.Key()) > kind.MaxKeyBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the key %.60q… has %d bytes, and %s allows %d", at.Key(), len(at.Key()), kind.Name(), kind.MaxKeyBytes)
	}
	for name := range strings.SplitSeq(at.Key(), "/") {
		if len(name) > maxNameBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "the name %.60q… has %d bytes, and a file or folder may have %d", name, len(name), maxNameBytes)
		}
	}
	return nil
}
