package objectstore

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// MaxKeyBytes is S3's limit.
	MaxKeyBytes = 1024
	// maxNameBytes is the limit of file systems and MinIO on a file's or folder's own name.
	maxNameBytes = 255
)

// CheckLength refuses a path that is too long for its store.
func CheckLength(at Location) *sqlerr.Error {
	if at.Scheme() == SchemeS3 && len(at.Key()) > MaxKeyBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the key %.60q… has %d bytes, and S3 allows %d", at.Key(), len(at.Key()), MaxKeyBytes)
	}
	for name := range strings.SplitSeq(at.Key(), "/") {
		if len(name) > maxNameBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "the name %.60q… has %d bytes, and a file or folder may have %d", name, len(name), maxNameBytes)
		}
	}
	return nil
}
