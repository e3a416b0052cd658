package txn_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// smallDisk refuses the writes that would take a folder beyond its capacity.
type smallDisk struct {
	objectstore.Local
	folder   string
	capacity int64
}

func (d *smallDisk) used() (bytes int64) {
	_ = filepath.Walk(d.folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

func (d *smallDisk) checkRoom(at objectstore.Location, bytes int) error {
	if d.used()+int64(bytes) > d.capacity {
		return objectstore.Failure("write", at, syscall.ENOSPC)
	}
	return nil
}

func (d *smallDisk) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	if err := d.checkRoom(at, len(data)); err != nil {
		return err
	}
	return d.Local.PutIfAbsent(ctx, at, data)
}

func (d *smallDisk) Create(ctx context.Context, at objectstore.Location) (objectstore.Writer, error) {
	writer, err := d.Local.Create(ctx, at)
	return smallDiskWriter{writer, d, at}, err
}

type smallDiskWriter struct {
	objectstore.Writer
	disk *smallDisk
	at   objectstore.Location
}

func (w smallDiskWriter) Write(p []byte) (int, error) {
	if err := w.disk.checkRoom(w.at, len(p)); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

func TestDroppingAndVacuumingWorkOnAFullDisk(t *testing.T) {
	disk := &smallDisk{folder: t.TempDir(), capacity: 1 << 30}
	e, err := engine.Open(engine.Config{Warehouse: disk.folder, WrapStore: func(objectstore.Store) objectstore.Store { return disk }})
	if err != nil {
		t.Fatal(err)
	}
	c := client{t: t, engine: e}.another()
	c.run(`CREATE TABLE t AS SELECT md5(i::text) AS id FROM generate_series(1, 2000) g(i); CREATE TABLE u AS SELECT * FROM t`)
	c.run(`TRUNCATE t; SET deltasql.retention_check = off`)
	for _, step := range []struct {
		statement string
		frees     bool
	}{{`VACUUM t RETAIN 0 HOURS`, true}, {`DROP TABLE u`, false}, {`UNDROP TABLE u`, false}, {`DROP TABLE u PURGE`, true}} {
		disk.capacity = disk.used()
		if _, err := c.try(`INSERT INTO t VALUES ('more')`); !sqlerr.Is(err, sqlerr.DiskFull) {
			t.Fatalf("an insert on a full disk ended with %v", err)
		}
		before := dataFiles(t, disk.folder)
		c.run(step.statement)
		if freed := dataFiles(t, disk.folder) < before; freed != step.frees {
			t.Errorf("%s freed files: %t", step.statement, freed)
		}
	}
}

func dataFiles(t *testing.T, warehouse string) int {
	files, err := filepath.Glob(filepath.Join(warehouse, "*", "*.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	return len(files)
}
