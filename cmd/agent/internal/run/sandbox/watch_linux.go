package sandbox

import (
	"slices"

	"golang.org/x/sys/unix"
)

// watcher knows, through inotify, whether a name has appeared in or left any of
// its folders.
type watcher struct {
	fd    int
	open  bool
	blind bool // some folder could not be watched
}

func (w *watcher) add(dir string) {
	if w.blind {
		return
	}
	if !w.open {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.blind = true
			return
		}
		w.fd = fd
		w.open = true
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF
	if _, err := unix.InotifyAddWatch(w.fd, dir, events|unix.IN_ONLYDIR); err != nil || !isLocalDisk(dir) {
		_ = w.close() // leave the user's share of watches to the editor
		w.blind = true
	}
}

// isLocalDisk rules out shared folders, whose changes inotify does not see.
func isLocalDisk(dir string) bool {
	const zfs = 0x2fc12fc1
	local := []uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && slices.Contains(local, uint32(disk.Type))
}

// quiet reports that nothing has happened since it was last called.
func (w *watcher) quiet() bool {
	quiet := w.open
	for buf := make([]byte, 4096); w.open; quiet = false {
		if _, err := unix.Read(w.fd, buf); err != nil {
			return quiet && err == unix.EAGAIN
		}
	}
	return false
}

func (w *watcher) close() error {
	if !w.open {
		return nil
	}
	w.open = false
	return unix.Close(w.fd)
}
