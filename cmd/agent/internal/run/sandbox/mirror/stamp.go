package mirror

import (
	"io/fs"
	"time"
)

// Stamp tells one version of a file from another without reading it. On Unix
// it holds the inode's change time, which no program can set back.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
}

// StampOf returns the stamp of the file that info describes.
func StampOf(info fs.FileInfo) Stamp {
	changed, inode := identity(info)
	return Stamp{info.Size(), info.ModTime().UnixNano(), changed, inode, info.Mode()}
}

// Settled reports whether the disk's clock has ticked since the stamp, so that
// any further write must alter it.
func (s Stamp) Settled() bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Changed)).Abs() > tick
}
