//go:build !linux && !darwin

package snapshot

import (
	"io/fs"
	"os"
	"time"
)

const readFlags = os.O_RDONLY

// changeTime returns the modification time, since this system gives no change time.
func changeTime(info fs.FileInfo) (changed time.Time, inode uint64) { return info.ModTime(), 0 }
