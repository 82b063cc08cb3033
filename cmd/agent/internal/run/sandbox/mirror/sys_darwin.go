package mirror

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}

// clone makes a copy-on-write twin with the same mode and times, on APFS.
func clone(src, dst string) bool { return unix.Clonefile(src, dst, 0) == nil }

// Symlink makes name a link to target.
func Symlink(target, name string) error { return os.Symlink(target, name) }

// Accessed returns when a file was last read, if the disk keeps that.
func Accessed(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Atimespec.Unix())
}
