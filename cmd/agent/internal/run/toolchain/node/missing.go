package node

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// notFound matches a line in which Node, a tool or a shell says that it cannot find something.
var notFound = testrun.Pattern(`(?im)^.*(?:cannot find|can't find|not found|cannot be found|failed to (?:resolve|load)|could not resolve|missing from|isn't installed|not recognized).*$`)

// findMissing tells a dependency that is not installed from an import that is wrong.
func (k pkg) findMissing(run *testrun.Run, failures string) {
	complaints := strings.Join(notFound().FindAllString(failures, -1), "\n")
	if complaints == "" {
		return
	}
	root := openPackage(k.Project, ".")
	packages := []pkg{k, root}
	if k.dir == "." {
		packages = append(root.members(), root)
	}
	for _, owner := range packages {
		for _, name := range slices.Sorted(maps.Keys(owner.required())) {
			if owner.hasInstalled(name) {
				continue
			}
			// It must stand alone: a relative path may have the same word in it.
			if regexp.MustCompile(`(?m)(?:^|[\s'"])` + regexp.QuoteMeta(name) + `(?:$|[\s'"/:])`).MatchString(complaints) {
				run.Lacks(name, owner.notInstalled(name).Error())
			}
		}
	}
}

func (k pkg) hasInstalled(name string) bool {
	if k.isPlugAndPlay() {
		return k.plugAndPlayHas(name)
	}
	return k.installed(name) != ""
}

func (k pkg) notInstalled(name string) error {
	if k.declares(name) {
		return fmt.Errorf("%s is declared in package.json, but is not installed; run: %s install", name, k.manager())
	}
	add := map[string]string{"npm": "npm install", "pnpm": "pnpm add", "yarn": "yarn add"}[k.manager()]
	return fmt.Errorf("%s is not installed; run: %s -D %s", name, add, name)
}

// lacksProgram returns an error, with the cure, if a script could not start the program.
func (k pkg) lacksProgram(program string, isPackage bool) error {
	_, notOnPath := exec.LookPath(program)
	isDeclared := k.declares(program)
	switch {
	case k.hasInstalled(program), k.installed(".bin/"+program) != "", notOnPath == nil && !isDeclared:
		return nil
	case isPackage || isDeclared:
		return k.notInstalled(program)
	}
	// A program's name need not be its package's.
	for _, owner := range []pkg{k, openPackage(k.Project, ".")} {
		for _, name := range slices.Sorted(maps.Keys(owner.required())) {
			if !owner.hasInstalled(name) {
				return fmt.Errorf("the test script needs %s, which was not found, and %w", program, owner.notInstalled(name))
			}
		}
	}
	return k.MissingStep(program)
}

// lacksStep finds a missing program before the run, which would stop short of a step
// that comes after failing tests.
func lacksStep(steps []step) error {
	const builtIn = ". : [ ! alias cd command echo eval exec exit export false popd printf pushd pwd set source test time trap true type ulimit umask unset wait"
	for _, s := range steps {
		if s.argv == nil || s.sets("PATH") {
			return nil // from here on, only the shell can tell
		}
		if s.owner.isPlugAndPlay() || runtime.GOOS == "windows" {
			return nil // Yarn and cmd.exe find programs in ways of their own
		}
		program := s.argv[0]
		if slices.Contains([]string{"export", "source", "."}, program) {
			return nil
		}
		if filepath.Base(program) != program || slices.Contains(strings.Fields(builtIn), program) {
			continue
		}
		if err := s.owner.lacksProgram(program, false); err != nil {
			return err
		}
	}
	return nil
}
