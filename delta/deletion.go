package delta

import (
	"context"
	"errors"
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

	encodedUUIDLength     = 20
	maxDeletionVectorSize = 1 << 30
)

// DeletionVector says where to find the positions of a file's deleted rows.
type DeletionVector struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDV string `json:"pathOrInlineDv"`
	Offset         *int32 `json:"offset,omitempty"`
	SizeInBytes    int32  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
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

// Location returns the file that holds the vector, which is zero if it is nil or inline.
func (d *DeletionVector) Location(root objectstore.Location) (objectstore.Location, error) {
	if d == nil || d.StorageType == storedInline {
		return objectstore.Location{}, nil
	}
	if d.StorageType == storedAbsolute {
		return root.Resolve(d.PathOrInlineDV)
	}
	if split := len(d.PathOrInlineDV) - encodedUUIDLength; d.StorageType == storedByUUID && split >= 0 {
		if id, err := dv.DecodeZ85(d.PathOrInlineDV[split:]); err == nil {
			return root.Join(path.Join(d.PathOrInlineDV[:split], deletionVectorFile(uuid.UUID(id)))), nil
		}
	}
	return objectstore.Location{}, corrupt("deletion vector %q names no file", d.ID())
}

// Absolute returns the vector as a table with another root must name it.
func (d *DeletionVector) Absolute(root objectstore.Location) (*DeletionVector, error) {
	at, err := d.Location(root)
	if err != nil || at.IsZero() {
		return d, err
	}
	absolute := *d
	absolute.StorageType, absolute.PathOrInlineDV = storedAbsolute, AbsolutePath(at)
	return &absolute, nil
}

func deletionVectorFile(id uuid.UUID) string { return fmt.Sprintf("deletion_vector_%s.bin", id) }

// ReadDeletionVector returns the zero-based positions of the deleted rows, which the caller
// owns. A nil vector has none.
func (t *Table) ReadDeletionVector(ctx context.Context, d *DeletionVector) (*roaring64.Bitmap, error) {
	if d == nil {
		return roaring64.New(), nil
	}
	at, err := d.Location(t.Root)
	if err != nil {
		return nil, err
	}
	payload, err := t.deletionVectorPayload(ctx, d, at)
	if _, fromStore := errors.AsType[*sqlerr.Error](err); fromStore {
		return nil, err
	}
	var rows *roaring64.Bitmap
	if err == nil {
		rows, err = dv.Decode(payload)
	}
	if err == nil && rows.GetCardinality() != uint64(d.Cardinality) {
		err = fmt.Errorf("it holds %d rows where the log says %d", rows.GetCardinality(), d.Cardinality)
	}
	switch {
	case err == nil:
		return rows, nil
	case at.IsZero():
		return nil, corrupt("an inline deletion vector of table %q is damaged: %w", t.Root, err)
	}
	return nil, corrupt("the deletion vector in file %q is damaged: %w", at, err)
}

func (t *Table) deletionVectorPayload(ctx context.Context, d *DeletionVector, at objectstore.Location) ([]byte, error) {
	offset := int64(1)
	if d.Offset != nil {
		offset = int64(*d.Offset)
	}
	if d.SizeInBytes < 0 || d.SizeInBytes > maxDeletionVectorSize || offset < 0 {
		return nil, fmt.Errorf("the log gives it %d bytes at offset %d", d.SizeInBytes, offset)
	}
	if at.IsZero() {
		padded, err := dv.DecodeZ85(d.PathOrInlineDV)
		return padded[:min(len(padded), int(d.SizeInBytes))], err
	}
	frame := make([]byte, d.SizeInBytes+dv.FrameOverhead)
	if err := t.Store.ReadAt(ctx, at, frame, offset); err != nil {
		return nil, err
	}
	return dv.Unframe(frame)
}

// WriteDeletionVectors stores sets of positions in one file, and returns a descriptor for each.
func (t *Table) WriteDeletionVectors(ctx context.Context, sets []*roaring64.Bitmap) ([]*DeletionVector, error) {
	if len(sets) == 0 {
		return nil, nil
	}
	id := uuid.New()
	file := []byte{dv.FileVersion}
	vectors := make([]*DeletionVector, len(sets))
	for i, rows := range sets {
		payload, err := dv.Encode(rows)
		if err != nil {
			return nil, err
		}
		if len(file)+len(payload) > maxDeletionVectorSize {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "deletion vectors of one statement exceed %d bytes", maxDeletionVectorSize)
		}
		vectors[i] = &DeletionVector{
			StorageType: storedByUUID, PathOrInlineDV: dv.EncodeZ85(id[:]), Offset: new(int32(len(file))),
			SizeInBytes: int32(len(payload)), Cardinality: int64(rows.GetCardinality()),
		}
		file = dv.AppendFrame(file, payload)
	}
	return vectors, objectstore.Put(ctx, t.Store, t.Root.Join(deletionVectorFile(id)), file)
}

// WithDeletionVector returns the action that adds the file again with more rows deleted; the
// commit also needs a.Remove. The count is of all rows in the data file, deleted ones included.
func (a *Add) WithDeletionVector(d *DeletionVector, numRecords int64) *Add {
	stats := splitStats(a.Stats)
	if a.DeletionVector != nil && stats.tightBounds != "false" {
		// Tight counts leave out the rows deleted before, so they cannot be compared with numRecords.
		stats.nullCount = ""
	}
	stats.numRecords = strconv.FormatInt(numRecords, 10)
	stats.tightBounds = "false"
	again := *a
	again.DataChange, again.DeletionVector, again.Stats = true, d, stats.join()
	return &again
}
