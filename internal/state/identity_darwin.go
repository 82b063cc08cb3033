package state

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify returns the identity of a folder, or "" where the disk cannot tell it
// from a later one with the same inode.
func identify(folder string) string {
	var stat unix.Stat_t
	if unix.Stat(folder, &stat) != nil || stat.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d %d %d", stat.Dev, stat.Ino, stat.Btim.Nano())
}
