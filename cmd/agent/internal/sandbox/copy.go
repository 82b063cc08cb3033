package sandbox

import (
	"context"
	_ "embed" // for sitecustomize.py
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/sandbox/mirror"
)

//go:embed sitecustomize.py
var siteCustomize string

var errScratchFull = errors.New("scratch")

// runOnCopy runs a plan in a slot, on a copy that is first brought back to
// what the workspace holds.
func (s *Sandbox) runOnCopy(ctx context.Context, p *plan, job Job) (Result, error) {
	slot, err := s.slots.take(s.opts.CacheDir)
	if err != nil {
		return Result{}, fmt.Errorf("cannot lock a scratch copy: %w", err)
	}
	defer s.slots.release(slot)
	if err := s.furnish(ctx, slot, p, job); errors.Is(err, mirror.ErrTooLarge) {
		return Result{}, fmt.Errorf("the workspace is over %d MiB, too large to copy; hide its data folders, or raise sandbox.scratch_mib", s.opts.ScratchMiB)
	} else if err != nil {
		return Result{}, fmt.Errorf("cannot make the scratch copy: %w", err)
	}

	limited, stop := context.WithCancelCause(ctx)
	go watchDisk(limited, slot.dir, p, stop)
	res, err := execute(limited, p, job)
	if stop(nil); errors.Is(context.Cause(limited), errScratchFull) {
		res.Limit = "scratch"
	}
	if err == nil && p.Lasting && ctx.Err() == nil {
		err = s.keepWarm(ctx, slot, p)
	}
	return res, err
}

// furnish makes the slot ready for the run, and finishes the plan.
func (s *Sandbox) furnish(ctx context.Context, slot *slot, p *plan, job Job) error {
	// The copy keeps the workspace's name, which some projects import by.
	view, private := filepath.Join(slot.dir, "view"), filepath.Join(slot.dir, "run")
	p.Root, p.Scratch = filepath.Join(view, filepath.Base(s.opts.Workspace)), filepath.Join(private, "scratch")
	keep := []string{view}
	for i, w := range p.Warm {
		if p.Warm[i].At = filepath.Join(slot.dir, w.Program); w.Inside != "" {
			p.Warm[i].At = filepath.Join(p.Root, w.Inside)
		}
		keep = append(keep, p.Warm[i].At)
	}
	temp := filepath.Join(private, "tmp")
	if err := errors.Join(sweep(slot.dir, keep...), sweep(view, p.Root), os.MkdirAll(temp, 0o700)); err != nil {
		return err
	}
	if err := s.fillCopy(ctx, slot, p); err != nil {
		return err
	}
	p.Policy.Rules[p.Root], p.Policy.Rules[private] = writable, writable
	s.linkHoisted(slot.dir)

	site := filepath.Join(private, "site")
	p.Files[filepath.Join(site, "sitecustomize.py")] = []byte(siteCustomize)
	env := map[string]string{
		"TMPDIR": temp, "TMP": temp, "TEMP": temp, "GIT_CEILING_DIRECTORIES": view,
		"PYTHONPATH": site, "COUNTERSIGN_WORKSPACE": s.opts.Workspace, "COUNTERSIGN_COPY": p.Root,
	}
	if runtime.GOOS != "windows" {
		p.Home = filepath.Join(private, "home")
		env["HOME"] = p.Home
		// The JVM heeds neither TMPDIR nor HOME.
		env["JAVA_TOOL_OPTIONS"] = fmt.Sprintf(`-XX:-UsePerfData "-Djava.io.tmpdir=%s" "-Duser.home=%s"`, temp, p.Home)
	}
	p.shareGoCache(env)
	s.finish(p, job, env)
	if err := p.writeFiles(); err != nil {
		return err
	}
	return s.linkHome(p)
}

// linkHoisted lets Node find the packages of a monorepo above the workspace.
func (s *Sandbox) linkHoisted(dir string) {
	for _, above := range ancestors(s.opts.Workspace) {
		if modules := filepath.Join(above, "node_modules"); isDir(modules) {
			_ = mirror.Symlink(modules, filepath.Join(dir, "node_modules")) // else Node names the missing package
			return
		}
	}
}

// linkHome gives the private home a link to each thing that is open in the
// user's, so that toolchains find themselves.
func (s *Sandbox) linkHome(p *plan) error {
	if p.Home == "" {
		return nil
	}
	opened := slices.DeleteFunc(s.policy.ordered(), func(name string) bool { return s.policy.Rules[name] == closed })
	for link := range s.policy.Links {
		opened = append(opened, link)
	}
	slices.Sort(opened)
	for _, name := range opened {
		link := rebase(name, s.policy.home, p.Home)
		dir := filepath.Dir(link)
		if link == name || exists(link) || realPath(dir) != dir {
			continue // elsewhere, or under an earlier link
		}
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(name, link)); err != nil {
			return err
		}
	}
	return nil
}

// shareGoCache lets the go command read the user's build cache.
func (p *plan) shareGoCache(env map[string]string) {
	self, err := os.Executable()
	for _, w := range p.Warm {
		if w.Program == "go" && w.Seed != "" && err == nil && !strings.Contains(self+w.At+w.Seed, `"`) {
			env["GOCACHEPROG"] = fmt.Sprintf(`"%s" %s "%s" "%s"`, self, goCacheArg, w.At, w.Seed)
			p.Policy.set(self, readable)
			p.Policy.open(w.Seed)
		}
	}
}

// watchDisk stops a run whose new files pass the cap. It spends at most a
// twentieth of its time counting.
func watchDisk(ctx context.Context, dir string, p *plan, stop context.CancelCauseFunc) {
	began := time.Now().Add(-20 * time.Millisecond) // the disk's clock lags
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(pause, 250*time.Millisecond)):
		}
		start, total := time.Now(), int64(0)
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if p.Lasting && slices.ContainsFunc(p.Warm, func(w warmFolder) bool { return w.At == name }) {
				return fs.SkipDir
			}
			if err == nil {
				if info, err := entry.Info(); err == nil && mirror.StampOf(info).Changed > began.UnixNano() {
					total += info.Size()
				}
			}
			return ctx.Err()
		})
		if total > p.Disk {
			stop(errScratchFull)
		}
		pause = 20 * time.Since(start)
	}
}
