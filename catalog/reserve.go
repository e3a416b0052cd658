package catalog

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// The reserve is a file that is deleted when a full disk has no room to record what would free some.
const (
	reserveFile       = ".reserve"
	reserveBytes      = 256 << 10
	leastReserveBytes = 8 << 10
)

func (c *Catalog) reserve() objectstore.Location { return c.warehouse.Join(LogFolder, reserveFile) }

// usingReserve runs a write again, with the reserve's room, if the disk is full.
func (c *Catalog) usingReserve(ctx context.Context, write func() error) error {
	err := write()
	if sqlerr.Is(err, sqlerr.DiskFull) && c.store.Delete(ctx, c.reserve()) == nil {
		err = write()
	}
	return err
}

// restoreReserve sets aside as much of the reserve as there is room for.
func (c *Catalog) restoreReserve(ctx context.Context) {
	if c.warehouse.Scheme() != objectstore.SchemeFile {
		return
	}
	current, err := c.store.Stat(ctx, c.reserve())
	if current.Size >= reserveBytes || err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return
	}
	// Random bytes take their room on a disk that compresses.
	filling := make([]byte, reserveBytes)
	rand.Read(filling)
	for ; len(filling) >= leastReserveBytes && int64(len(filling)) > current.Size; filling = filling[:len(filling)*3/4] {
		if err := objectstore.Put(ctx, c.store, c.reserve(), filling); !sqlerr.Is(err, sqlerr.DiskFull) {
			return
		}
	}
}
