package mirror

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}

func clone(_, _ string) bool { return false }

// Symlink makes name a link to target.
func Symlink(target, name string) error { return os.Symlink(target, name) }

// Accessed returns when a file was last read, if the disk keeps that.
func Accessed(info fs.FileInfo) time.Time { return time.Unix(info.Sys().(*syscall.Stat_t).Atim.Unix()) }
