package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// mounter builds a run's view of the disk. It keeps its first error, which
// must be checked before anything runs.
type mounter struct {
	sources map[string]string // paths that outlast being mounted over
	dirs    int
	err     error
}

// store is where the run's one capped tmpfs is mounted while the view is
// built. The private /dev covers it at the end.
const store = "/dev"

// mountView makes the whole disk read-only, then applies the policy: a closed
// folder becomes an empty private one, and what is open in it is mounted back.
func (p *plan) mountView() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mounting is denied: %w", err)
	}
	m := &mounter{sources: map[string]string{}}
	rules := p.Policy.ordered()
	for _, name := range rules {
		if p.Policy.Rules[name] != closed {
			m.pin(name)
		}
	}
	m.pin(p.Root)
	m.pin("/dev")
	for _, w := range p.Warm {
		m.pin(w.Store)
		m.pin(w.Seed)
	}
	m.check(unix.MountSetattr(-1, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}))
	m.mount("tmpfs", store, 0, fmt.Sprintf("size=%d,nr_inodes=%d,mode=755", p.Disk, max(p.Disk>>12, 4096)))
	if m.err != nil {
		return m.err
	}

	dev := m.makeDev()
	for _, name := range rules {
		switch a := p.Policy.Rules[name]; {
		case within("/dev", name), name == p.Root:
		case a != closed && m.source(name) != "":
			m.bind(m.source(name), name, a)
		case a == closed && isDir(name):
			m.bind(m.newDir(), name, writable)
		case a == closed && exists(name):
			m.bind(dev+"/null", name, readable)
		}
	}
	for link, target := range p.Policy.Links {
		isCovered := p.Policy.at(link) == closed && !within(p.Root, link)
		if isCovered && os.MkdirAll(filepath.Dir(link), 0o755) == nil {
			_ = os.Symlink(target, link) // a mount may be there already
		}
	}
	m.check(m.mountWorkspace(p, rebase(p.Root, "/dev", dev)))
	for _, w := range p.Warm {
		w.At = rebase(w.At, "/dev", dev)
		m.check(m.mountWarm(w, p.Lasting))
	}
	m.check(unix.Mount(dev, "/dev", "", unix.MS_BIND|unix.MS_REC, ""))
	// Read-only, because root could write to /proc/sys with no capability.
	m.mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NODEV|unix.MS_NOEXEC, "")
	if !p.Network {
		m.check(raiseLoopback())
		m.check(p.listenOnPorts(m, "/dev/.hosts"))
	}
	if m.err != nil {
		return m.err
	}
	return errors.Join(os.MkdirAll(p.Home, 0o700), p.writeFiles())
}

func (m *mounter) check(err error) { m.err = cmp.Or(m.err, err) }

// pin opens a path before anything covers it. One that has gone is left out.
func (m *mounter) pin(name string) {
	if fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
		m.sources[name] = "/proc/self/fd/" + strconv.Itoa(fd)
	}
}

func (m *mounter) source(name string) string { return m.sources[name] }

func (m *mounter) newDir() string {
	m.dirs++
	dir := filepath.Join(store, strconv.Itoa(m.dirs))
	m.check(os.Mkdir(dir, 0o755))
	return dir
}

func (m *mounter) mount(kind, at string, flags uintptr, options string) {
	if err := unix.Mount(kind, at, kind, flags|unix.MS_NOSUID, options); err != nil {
		m.check(fmt.Errorf("mounting %s on %s: %w", kind, at, err))
	}
}

// bind shows from at another path. A bind inherits its source's read-only flag.
func (m *mounter) bind(from, at string, a access) {
	if isDir(from) {
		m.check(os.MkdirAll(at, 0o755))
	} else if !exists(at) {
		m.check(errors.Join(os.MkdirAll(filepath.Dir(at), 0o755), unix.Mknod(at, unix.S_IFREG|0o644, 0)))
	}
	err := unix.Mount(from, at, "", unix.MS_BIND|unix.MS_REC, "")
	if err == nil && a == writable {
		err = unix.MountSetattr(-1, at, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
	}
	if err != nil {
		m.check(fmt.Errorf("mounting %s: %w", at, err))
	}
}

// makeDev builds a /dev with the harmless devices, and terminals of its own.
func (m *mounter) makeDev() string {
	dev := m.newDir()
	for _, name := range harmlessDevices() {
		if from := rebase(name, "/dev", m.source("/dev")); exists(from) {
			m.bind(from, rebase(name, "/dev", dev), readable)
		}
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		m.check(os.Symlink(target, filepath.Join(dev, name)))
	}
	m.check(errors.Join(os.Mkdir(dev+"/shm", 0o755), os.Mkdir(dev+"/pts", 0o755)))
	m.mount("devpts", dev+"/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666")
	return dev
}

func harmlessDevices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}
