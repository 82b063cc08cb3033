//go:build unix

package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A handle is an open folder. What it opens is one name away and not a link,
// so a path that was checked by name is the path that is opened.
type handle struct {
	file *os.File
	fd   int
}

func (w *Workspace) topHandle() (handle, error) {
	top, err := w.root.Open(".")
	if err != nil {
		return handle{}, err
	}
	defer top.Close()
	// Opened again because ReadDir on a Root's own file stats every entry.
	return handle{fd: int(top.Fd())}.enter(".")
}

func (h handle) enter(name string) (handle, error) {
	fd, err := h.openat(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	return handle{file: os.NewFile(uintptr(fd), name), fd: fd}, nil
}

func (h handle) list() ([]fs.DirEntry, error) { return h.file.ReadDir(-1) }

func (h handle) close() { h.file.Close() }

// open returns the regular file with this name, and its size.
func (h handle) open(name string) (readAtCloser, int64, error) {
	fd, err := h.openat(name, readFlags)
	if err != nil {
		return nil, 0, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, 0, fs.ErrInvalid
	}
	return descriptor(fd), stat.Size, nil
}

func (h handle) openat(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(h.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// A descriptor is an open file without the system calls that os.File spends on
// its poller, which cost as much as reading a small file.
type descriptor int

func (d descriptor) Close() error { return unix.Close(int(d)) }

func (d descriptor) ReadAt(b []byte, offset int64) (done int, err error) {
	for done < len(b) {
		n, err := unix.Pread(int(d), b[done:], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return done, err
		case n == 0:
			return done, io.EOF
		}
		done += n
	}
	return done, nil
}

// exists reports whether there is anything at rel. It opens nothing.
func (h handle) exists(rel string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(h.fd, rel, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil
}
