package spill

import "golang.org/x/sys/unix"

// discard gives the disk back a range that is no longer needed.
func (f *File) discard(offset, length int64) {
	if f.file != nil {
		// Where holes are not supported, the range waits to be reused.
		_ = unix.Fallocate(int(f.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
	}
}
