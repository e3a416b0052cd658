//go:build !linux

package objectstore

import "os"

func startWriteback(*os.File, int64, int64) {}

func openPath(path string, flags int) (*os.File, error) { return os.OpenFile(path, flags, 0o666) }

func hasNoLinks(string) bool { return false }

func statPath(path string) (fileFacts, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fileFacts{}, err
	}
	return factsOf(info), nil
}
