package mirror

import (
	"io/fs"
	"os"
	"syscall"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}

func clone(_, _ string) bool { return false }

// Symlink makes name a link to target.
func Symlink(target, name string) error { return os.Symlink(target, name) }
