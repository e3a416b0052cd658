//go:build !linux

package objectstore

import "os"

func startWriteback(*os.File, int64, int64) {}
