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

// project answers the questions that detection asks of a workspace.
type project struct{ *workspace.Workspace }

func (p project) abs(name string) string { return filepath.Join(p.Dir(), filepath.FromSlash(name)) }

// has reports whether any of the names exists.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return exists(p.abs(name)) })
}

// text returns a file's text, or "" if it cannot be read.
func (p project) text(name string) string {
	file, err := p.Read(name)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(file.Bytes), "\ufeff")
}

// find returns the files that match, shallowest first. It looks into a bounded
// number of folders, and only those that enter accepts.
func (p project) find(enter, match func(name string) bool) []string {
	const maxFolders = 200
	foreign := []string{"node_modules", "vendor", "venv", "env", "site-packages", "__pycache__", "build", "dist", "target", "testdata", "fixtures"}
	var found []string
	for i, queue := 0, []string{"."}; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(p.abs(queue[i])) // an unreadable folder has no tests to offer
		for _, entry := range entries {
			switch name := path.Join(queue[i], entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case !entry.IsDir():
				if match(name) && !p.Hidden(name) {
					found = append(found, name)
				}
			case slices.Contains(foreign, entry.Name()) || !enter(name):
			case inTestFolder(name):
				queue = slices.Insert(queue, i+1, name)
			default:
				queue = append(queue, name)
			}
		}
	}
	return found
}

func inTestFolder(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "tests" || first == "test"
}

func (p project) check(r *runner) error {
	if r.lacks != nil {
		return r.lacks
	}
	program := r.program
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = p.abs(program)
	}
	if _, err := exec.LookPath(program); errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%s is not executable; run chmod +x on it", r.program)
	} else if err != nil {
		return notInstalled(r.program)
	}
	return nil
}

func notInstalled(program string) error {
	what := map[string]string{
		"python": "Python 3", "python3": "Python 3", "go": "Go", "node": "Node.js", "npm": "Node.js",
		"cargo": "Rust with rustup", "mvn": "Maven",
	}[programName(program)]
	return fmt.Errorf("%s was not found; install %s and put it on PATH, or set test.command in .countersign.yaml", program, cmp.Or(what, "it"))
}

// programName gives "npm" for both /usr/bin/npm and C:\node\NPM.cmd.
func programName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	if ext := path.Ext(name); ext == ".exe" || ext == ".cmd" || ext == ".bat" {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// hasFlag reports whether args has one of the flags, with or without "=value".
func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}

// distinct returns the sorted values of one field of the tests.
func distinct(tests []Test, field func(Test) string) []string {
	var values []string
	for _, t := range tests {
		values = append(values, field(t))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func keyOf(t Test) string   { return t.key }
func groupOf(t Test) string { return t.group }
