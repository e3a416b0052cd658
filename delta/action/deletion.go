package action

import (
	"fmt"
	"path"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta/dv"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	storedInline   = "i"
	storedByUUID   = "u"
	storedAbsolute = "p"

	encodedUUIDLength = 20
)

// DeletionVector says where to find the positions of a file's deleted rows.
type DeletionVector struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDV string `json:"pathOrInlineDv"`
	Offset         *int32 `json:"offset,omitempty"`
	SizeInBytes    int32  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`

	draft *roaring64.Bitmap
}

// NewDeletionVector describes a vector in the file of the table's root that the ID names.
func NewDeletionVector(file uuid.UUID, offset, size int32, rows int64) *DeletionVector {
	return &DeletionVector{StorageType: storedByUUID, PathOrInlineDV: dv.EncodeZ85(file[:]), Offset: &offset, SizeInBytes: size, Cardinality: rows}
}

// ID tells the vectors of one data file apart. It is "" for nil.
func (d *DeletionVector) ID() string {
	switch {
	case d == nil:
		return ""
	case d.Offset == nil:
		return d.StorageType + d.PathOrInlineDV
	}
	return d.StorageType + d.PathOrInlineDV + "@" + strconv.Itoa(int(*d.Offset))
}

// Rows is the number of deleted rows. It is 0 for nil.
func (d *DeletionVector) Rows() int64 {
	if d == nil {
		return 0
	}
	return d.Cardinality
}

// Location returns the file that holds the vector, which is zero if it is nil, inline or a draft.
func (d *DeletionVector) Location(root objectstore.Location) (objectstore.Location, error) {
	if d == nil || d.StorageType == storedInline || d.IsDraft() {
		return objectstore.Location{}, nil
	}
	if d.StorageType == storedAbsolute {
		return root.Resolve(d.PathOrInlineDV)
	}
	if split := len(d.PathOrInlineDV) - encodedUUIDLength; d.StorageType == storedByUUID && split >= 0 {
		if id, err := dv.DecodeZ85(d.PathOrInlineDV[split:]); err == nil {
			return root.Join(path.Join(d.PathOrInlineDV[:split], DeletionVectorFile(uuid.UUID(id)))), nil
		}
	}
	return objectstore.Location{}, sqlerr.New(sqlerr.DataCorrupted, "deletion vector %q names no file", d.ID())
}

// Absolute returns the vector as a table with another root must name it.
func (d *DeletionVector) Absolute(root objectstore.Location) (*DeletionVector, error) {
	at, err := d.Location(root)
	if err != nil || at.IsZero() {
		return d, err
	}
	absolute := *d
	absolute.StorageType = storedAbsolute
	absolute.PathOrInlineDV = AbsolutePath(at)
	return &absolute, nil
}

// DeletionVectorFile names the file of vectors that has an ID.
func DeletionVectorFile(id uuid.UUID) string { return fmt.Sprintf("deletion_vector_%s.bin", id) }

// WithDeletionVector returns the action that adds the file again with more rows deleted; the
// commit also needs a.Remove. The count is of all rows in the data file, deleted ones included.
func (a *Add) WithDeletionVector(d *DeletionVector, numRecords int64) *Add {
	stats := SplitStats(a.Stats)
	if a.DeletionVector != nil && stats.TightBounds != "false" {
		// Tight counts leave out the rows deleted before, so they cannot be compared with numRecords.
		stats.NullCount = ""
	}
	stats.NumRecords = strconv.FormatInt(numRecords, 10)
	stats.TightBounds = "false"
	again := *a
	again.DataChange = true
	again.DeletionVector = d
	again.Stats = stats.Join()
	return &again
}
