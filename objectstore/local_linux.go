package objectstore

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// openPath is os.OpenFile without the five system calls with which that tries a file on the network poller.
func openPath(path string, flags int) (*os.File, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o666)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// hasNoLinks reports whether the kernel vouches that no part of a path, as far as it exists, is a link.
func hasNoLinks(path string) bool {
	// Walking past its end leaves nothing to close.
	const absent = "/.deltasql-absent"
	fd, err := unix.Openat2(unix.AT_FDCWD, path+absent, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return isMissing(err)
	}
	_ = unix.Close(fd)
	return true
}

// statPath is os.Stat without its allocations, most of all for a file that is missing.
func statPath(path string) (fileFacts, error) {
	var stat unix.Stat_t
	for {
		err := unix.Stat(path, &stat)
		if !errors.Is(err, unix.EINTR) {
			return fileFacts{stat.Size, time.Unix(stat.Mtim.Unix()), stat.Mode&unix.S_IFMT == unix.S_IFREG}, err
		}
	}
}

// startWriteback lets the disk work while more is written, so that the final Sync has little left.
// It is a hint: Sync reports any failure.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
