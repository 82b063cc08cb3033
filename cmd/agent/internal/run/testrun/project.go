package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/workspace"
)

// A Project answers the questions that detection asks of a workspace.
type Project struct {
	*workspace.Workspace
	Toolchains []Toolchain
	Claimed    bool // during detection: an earlier toolchain has found tests
}

// Abs returns the absolute path of a file of the project.
func (p Project) Abs(name string) string { return filepath.Join(p.Dir(), filepath.FromSlash(name)) }

// Has reports whether any of the names exists.
func (p Project) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Exists(p.Abs(name)) })
}

// Text returns a file's text, or "" if it cannot be read.
func (p Project) Text(name string) string {
	file, err := p.Read(name)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(file.Bytes), "\ufeff")
}

// Find returns the files that match, shallowest first. It looks into a bounded
// number of folders, and only those that enter accepts.
func (p Project) Find(enter, match func(name string) bool) []string {
	const maxFolders = 5000
	foreign := []string{"vendor", "env", "build", "dist", "target", "testdata", "fixtures"}
	var found []string
	queue := []string{"."}
	for i := 0; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(p.Abs(queue[i])) // an unreadable folder has no tests to offer
		for _, entry := range entries {
			switch name := path.Join(queue[i], entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case !entry.IsDir():
				if match(name) && !p.Hidden(name) {
					found = append(found, name)
				}
			case slices.Contains(foreign, entry.Name()), p.isDependency(entry.Name()):
			case !enter(name):
			case InTestFolder(name):
				queue = slices.Insert(queue, i+1, name)
			default:
				queue = append(queue, name)
			}
		}
	}
	return found
}

func (p Project) isDependency(folder string) bool {
	return slices.ContainsFunc(p.Toolchains, func(t Toolchain) bool { return slices.Contains(t.Dependencies, folder) })
}

// InTestFolder reports whether a path starts in the project's folder of tests.
func InTestFolder(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "tests" || first == "test"
}

func (p Project) check(r *Runner) error {
	if r.Lacks != nil {
		return r.Lacks
	}
	program := r.Program
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = p.Abs(program)
	}
	if _, err := exec.LookPath(program); errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%s is not executable; run chmod +x on it", r.Program)
	} else if err != nil {
		return p.notInstalled(r.Program)
	}
	return nil
}

// program returns what the toolchains know of a program, whatever its version.
func (p Project) program(word string) (known Program) {
	name := strings.TrimRight(ProgramName(word), "0123456789.")
	for _, t := range p.Toolchains {
		if known, ok := t.Programs[name]; ok {
			return known
		}
	}
	return known
}

func (p Project) notInstalled(program string) error {
	what := cmp.Or(p.program(program).Install, "it")
	return fmt.Errorf("%s was not found; install %s and put it on PATH, or set test.command in .countersign.yaml", program, what)
}

// Exists reports whether there is a file or folder at the path.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// IsApart reports whether an absolute folder neither lies in the project nor holds it.
func (p Project) IsApart(dir string) bool {
	overlaps := Within(p.Dir(), dir) || Within(dir, p.Dir())
	return filepath.IsAbs(dir) && !overlaps
}

// Within reports whether name is dir or lies under it.
func Within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}
