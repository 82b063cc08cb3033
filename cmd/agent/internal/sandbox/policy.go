package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type access int

const (
	readable access = iota
	closed
	writable
)

// policy says what a run may do with each part of the disk outside its view of
// the workspace. The deepest rule over a path decides; with none, it is
// readable. Each level enforces the same policy in its own way.
type policy struct {
	Rules map[string]access // by real path
	Links map[string]string // links on the way to what was opened, with their targets

	workspace, home string
	sealed          []string // folders in which neither a toolchain nor the config opens anything
	shown           []string // hidden workspace paths that the config opens
}

func newPolicy(o Options, h host) policy {
	p := policy{Rules: map[string]access{}, Links: map[string]string{}, workspace: o.Workspace, home: realPath(h.home)}
	for _, dir := range []string{o.Workspace, o.CacheDir, o.StateDir} {
		if dir != "" {
			p.sealed = append(p.sealed, realPath(dir))
		}
	}
	for _, name := range slices.Concat(h.private, p.sealed) {
		p.set(name, closed)
	}
	for _, name := range h.toolchains {
		p.open(name)
	}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		p.openBin(bin)
	}
	p.openSurroundings()
	if o.Network {
		p.open("/etc/resolv.conf") // often a link into /run
	}
	p.grant(o.Read, readable, h.home)
	p.grant(o.Write, writable, h.home)
	maps.Copy(p.Links, linksOn(h.home))
	return p
}

func (p *policy) clone() policy {
	c := *p
	c.Rules, c.Links = maps.Clone(p.Rules), maps.Clone(p.Links)
	return c
}

// at returns the access to a real path.
func (p *policy) at(name string) access {
	for ; ; name = filepath.Dir(name) {
		if a, ok := p.Rules[name]; ok || name == filepath.Dir(name) {
			return a
		}
	}
}

// set adds a rule for a path that exists. The root is never closed, though it
// is some accounts' home.
func (p *policy) set(name string, a access) {
	if name, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(name) && name != filepath.Dir(name) {
		p.Rules[name] = a
	}
}

func (p *policy) isSealed(name string) bool {
	return slices.ContainsFunc(p.sealed, func(dir string) bool { return within(dir, name) })
}

// open makes a toolchain's path readable. It never lifts a rule: the home or
// temp folder does not open because PATH names it.
func (p *policy) open(name string) {
	if !filepath.IsAbs(name) || !exists(name) {
		return
	}
	target := realPath(name)
	if _, ruled := p.Rules[target]; !ruled && !p.isSealed(target) && p.at(target) == closed {
		p.Rules[target] = readable
	}
	maps.Copy(p.Links, linksOn(name))
}

// grant applies paths from the user's config. Nothing makes the workspace
// writable, or opens the state folder.
func (p *policy) grant(names []string, a access, home string) {
	for _, name := range names {
		name = absolute(p.workspace, rebase(filepath.FromSlash(name), "~", home))
		switch target := realPath(name); {
		case target != p.workspace && within(p.workspace, target):
			p.shown = append(p.shown, filepath.ToSlash(target[len(p.workspace)+1:]))
		case !p.isSealed(target):
			p.set(target, a)
			maps.Copy(p.Links, linksOn(name))
		}
	}
}

// openBin opens a folder on PATH, with the installations that it is part of or
// links into.
func (p *policy) openBin(bin string) {
	// WSL adds all of Windows' PATH, whose programs cannot run in a sandbox.
	if !filepath.IsAbs(bin) || within("/mnt/c", bin) {
		return
	}
	private := p.at(realPath(bin)) == closed
	if p.open(bin); !private || p.at(realPath(bin)) == closed {
		return
	}
	p.openInstallation(realPath(bin))
	entries, _ := os.ReadDir(bin)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			p.openProgram(filepath.Join(bin, entry.Name()))
		}
	}
}

// openProgram opens an executable file and the installation that it belongs to.
func (p *policy) openProgram(name string) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	p.openInstallation(filepath.Dir(name)) // a virtual environment's interpreter is a link out of it
	p.openInstallation(filepath.Dir(realPath(name)))
	p.open(name)
}

// openInstallation opens the folder above bin if it is plainly a toolchain, and
// else only the libraries beside bin.
func (p *policy) openInstallation(bin string) {
	prefix := filepath.Dir(bin)
	if p.at(realPath(prefix)) != closed || !slices.Contains([]string{"bin", "condabin", "shims"}, filepath.Base(bin)) {
		return
	}
	markers := []string{"pyvenv.cfg", "conda-meta", "Cellar", "pkg/tool", "bin/javac", "bin/m2.conf", "bin/node", "bin/python3", "bin/rustdoc", "libexec/pyenv"}
	general := prefix == filepath.Join(p.home, ".local") || exists(prefix, ".git") && !exists(prefix, "libexec") || exists(prefix, "bin/rustup")
	if !general && slices.ContainsFunc(markers, func(m string) bool { return exists(prefix, m) }) {
		p.open(prefix)
	}
	for _, name := range []string{"lib", "lib64", "libexec"} {
		p.open(filepath.Join(prefix, name))
	}
	if exists(prefix, "pyvenv.cfg") {
		p.openInterpreter(prefix)
	}
}

// openInterpreter opens the Python that a virtual environment was made from.
// The environment may be a stranger's, so it must name a real installation.
func (p *policy) openInterpreter(venv string) {
	pythons := []string{filepath.Join(venv, "bin", "python")}
	if home := readSettings(filepath.Join(venv, "pyvenv.cfg"))["home"]; home != "" {
		pythons = append(pythons, filepath.Join(home, "python3"))
	}
	for _, python := range pythons {
		prefix := filepath.Dir(filepath.Dir(realPath(python)))
		if stdlib, _ := fs.Glob(os.DirFS(prefix), "lib*/p*/os.py"); len(stdlib) > 0 && exists(python) {
			for _, name := range []string{"bin", "lib", "lib64", "include"} {
				p.open(filepath.Join(prefix, name))
			}
			maps.Copy(p.Links, linksOn(python))
		}
	}
}

// openSurroundings opens what the workspace's tools look for around it.
func (p *policy) openSurroundings() {
	entries, _ := os.ReadDir(p.workspace)
	for _, entry := range entries {
		dir := filepath.Join(p.workspace, entry.Name())
		if (entry.IsDir() || entry.Type() == fs.ModeSymlink) && exists(dir, "pyvenv.cfg") {
			p.open(dir)
			p.openInterpreter(dir)
		}
	}
	if modules := filepath.Join(p.workspace, "node_modules"); filepath.Base(realPath(modules)) == "node_modules" {
		p.open(modules)
	}
	for _, dir := range ancestors(p.workspace) {
		for _, name := range []string{"node_modules", ".python-version", ".tool-versions", ".nvmrc", "rust-toolchain.toml"} {
			// Above a workspace in a shared folder, anyone can plant a link.
			if name = filepath.Join(dir, name); realPath(name) == name {
				p.open(name)
			}
		}
	}
}

// ordered lists the paths at which the access changes, parents first.
func (p *policy) ordered() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Rules)), func(name string) bool {
		return p.Rules[name] == p.at(filepath.Dir(name))
	})
}

// hidden reports whether a workspace path is kept from a run. Git's folder is,
// for the credentials in its config and the secrets in its history.
func (s *Sandbox) hidden(rel string) bool {
	if !strings.Contains("/"+rel+"/", "/.git/") && (s.opts.Hidden == nil || !s.opts.Hidden(rel)) {
		return false
	}
	return !slices.ContainsFunc(s.policy.shown, func(shown string) bool {
		return strings.HasPrefix(rel+"/", shown+"/") || strings.HasPrefix(shown, rel+"/")
	})
}
