package snapshot

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// readFlags keeps an open from following a link, or hanging on a FIFO, that was
// swapped in.
const readFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// changeTime returns the inode's change time, which no program can set back.
func changeTime(info fs.FileInfo) (changed time.Time, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctim.Unix()), stat.Ino
}
