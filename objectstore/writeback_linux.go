package objectstore

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback lets the disk work while more is written, so that the final Sync has little left.
// It is a hint: Sync reports any failure.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
