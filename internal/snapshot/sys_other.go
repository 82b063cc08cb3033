//go:build !linux && !darwin

package snapshot

import (
	"io/fs"
	"os"
	"time"
)

const readFlags = os.O_RDONLY

// changeTime makes do with the time that every system gives.
func changeTime(info fs.FileInfo) (changed time.Time, inode uint64) { return info.ModTime(), 0 }
