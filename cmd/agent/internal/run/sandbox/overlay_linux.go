package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// runOnOverlay runs a plan in namespaces, at the workspace's own path.
func (s *Sandbox) runOnOverlay(ctx context.Context, p *plan, job Job) (Result, error) {
	temp := realPath("/tmp")
	if p.Policy.Rules[temp] != closed || p.Root == temp {
		temp = "/dev/shm" // the run sees the real /tmp, but always has a /dev/shm of its own
	}
	private := filepath.Join(temp, ".countersign")
	p.Scratch = filepath.Join(private, "scratch")
	p.Home = s.host.home
	if p.Policy.Rules[s.policy.home] != closed || within(p.Root, s.policy.home) {
		p.Home = filepath.Join(private, "home")
	}
	for i, w := range p.Warm {
		p.Warm[i].At = filepath.Join(private, w.cache.Program)
		if w.Inside != "" {
			p.Warm[i].At = filepath.Join(p.Root, w.Inside)
		}
		if p.Lasting {
			// A volatile overlay refuses a work folder that has been used.
			work := filepath.Join(w.Store, "work")
			if err := errors.Join(mirror.Remove(work), os.Mkdir(work, 0o700)); err != nil {
				return Result{}, err
			}
		}
	}
	if s.abi < abiUnixSockets {
		p.closeSockets()
	}
	s.completePlan(p, job, func(env map[string]string) {
		env["HOME"] = p.Home
		env["TMPDIR"] = temp
	})
	return execute(ctx, p, job)
}

// closeSockets covers the host's Unix sockets that lie in readable folders:
// neither a read-only mount nor a network namespace stops a connection to one.
func (p *plan) closeSockets() {
	table, _ := os.ReadFile("/proc/net/unix")
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		_, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		name = "/" + name
		if !ok || seen[name] {
			continue
		}
		seen[name] = true
		info, err := os.Stat(name)
		isSocket := err == nil && info.Mode()&os.ModeSocket != 0
		if isSocket && p.Policy.at(realPath(name)) == readable {
			p.Policy.set(name, closed)
		}
	}
}

// mountWorkspace lays a throw-away layer over the workspace. Secrets and the
// patch go straight into that layer, so read-only files are no obstacle.
func (m *mounter) mountWorkspace(p *plan, at string) error {
	lower := m.source(p.Root)
	upper := m.newDir()
	made := map[string]os.FileInfo{}
	// shadow makes the folders above a path in the upper layer, with their real modes.
	shadow := func(rel string) {
		dirs := ancestors(filepath.Join("/", rel))
		for i := len(dirs) - 1; i >= 0; i-- {
			if made[dirs[i]] != nil {
				continue
			}
			if info, err := os.Stat(lower + dirs[i]); err == nil && info.IsDir() {
				made[dirs[i]] = info
				m.check(errors.Join(os.MkdirAll(upper+dirs[i], 0o700), os.Chmod(upper+dirs[i], info.Mode().Perm())))
			}
		}
	}
	whiteout := func(rel string) {
		if _, err := os.Lstat(filepath.Join(lower, rel)); err == nil {
			shadow(rel)
			m.check(errors.Join(os.RemoveAll(filepath.Join(upper, rel)), unix.Mknod(filepath.Join(upper, rel), unix.S_IFCHR, 0)))
		}
	}
	shadow("any") // any name at the top gives the root its real mode
	for _, rel := range p.Secrets {
		whiteout(rel)
	}
	for dir, info := range made {
		m.check(os.Chtimes(upper+dir, info.ModTime(), info.ModTime())) // build scripts watch folders' times
	}
	for _, c := range p.Changes {
		if c.Delete {
			whiteout(c.Path)
		} else {
			shadow(c.Path)
			m.check(c.apply(upper))
		}
	}
	return m.overlay(at, lower, upper, m.newDir())
}

// mountWarm lays the lasting files over the user's own cache. The run's writes go
// into them only if it has no patch, and their disk can hold an overlay's upper layer.
func (m *mounter) mountWarm(w warmFolder, lasting bool) error {
	seed := m.newDir()
	if w.Seed != "" {
		seed = m.source(w.Seed)
	}
	if lasting {
		store := m.newDir()
		m.bind(m.source(w.Store), store, writable)
		if m.overlay(w.At, seed, store+"/files", store+"/work") == nil {
			return nil
		}
	}
	return m.overlay(w.At, m.source(w.Store)+"/files:"+seed, m.newDir(), m.newDir())
}

func (m *mounter) overlay(at, lower, upper, work string) error {
	// Without "volatile", unmounting would flush the upper layer's whole disk.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", lower, upper, work)
	if err := errors.Join(os.MkdirAll(at, 0o755), unix.Mount("overlay", at, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)); err != nil {
		return fmt.Errorf("mounting an overlay on %s: %w", at, err)
	}
	return nil
}

// scratchFull reports that the run used up its private disk.
func (p *plan) scratchFull() bool {
	var disk unix.Statfs_t
	if p.Level != Namespaces || unix.Statfs("/dev/shm", &disk) != nil {
		return false
	}
	return disk.Bavail == 0 || disk.Ffree == 0
}
