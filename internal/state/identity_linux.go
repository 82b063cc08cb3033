package state

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify returns the identity of a folder, or "" where the disk cannot tell it
// from a later one with the same inode.
func identify(folder string) string {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, folder, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return ""
	}
	if stat.Mask&unix.STATX_BTIME == 0 {
		stat.Btime = unix.StatxTimestamp{}
	}
	generation := generationOf(folder)
	if stat.Btime.Sec == 0 && generation == 0 {
		return ""
	}
	return fmt.Sprintf("%d:%d %d %d.%d %d", stat.Dev_major, stat.Dev_minor, stat.Ino, stat.Btime.Sec, stat.Btime.Nsec, generation)
}

// generationOf returns the number that tells the uses of an inode apart, or 0. A birth
// time is not enough, since two folders made in one tick of the kernel's clock share
// it.
func generationOf(folder string) int {
	const getVersion = 0x80007601 | unix.SizeofLong<<16 // FS_IOC_GETVERSION, which x/sys lacks
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	generation, _ := unix.IoctlGetInt(fd, getVersion)
	return generation
}
