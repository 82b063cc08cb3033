package golang

import (
	"path"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var testFunction = testrun.Pattern(`(?m)^func ((?:Test|Example|Fuzz)[\p{L}\d_]*)\(`)

func holdsTests(file string) bool {
	skippedByGo := strings.Contains("/"+file, "/testdata/") || strings.Contains("/"+file, "/_")
	return strings.HasSuffix(file, "_test.go") && !skippedByGo
}

// declared returns the names of the tests in a file's text.
func declared(text string) (names []string) {
	for _, m := range testFunction().FindAllStringSubmatch(text, -1) {
		if m[1] != "TestMain" {
			names = append(names, m[1])
		}
	}
	return names
}

func (cmd command) selectTests(file, text string, name testrun.Name) (tests []testrun.Test) {
	pkg := cmd.importPath(path.Dir(file))
	if pkg == "" {
		return nil
	}
	for _, function := range name.Among(declared(text)) {
		tests = append(tests, testrun.Test{Group: cmd.group(pkg), Key: function})
	}
	return tests
}

// importPath returns a folder's import path, or "" if its module is not one of the command's.
func (cmd command) importPath(dir string) string {
	root := dir
	for root != "." && !cmd.project.Has(root+"/go.mod") {
		root = path.Dir(root)
	}
	for module, at := range cmd.modules {
		if at == root {
			return path.Join(module, strings.TrimPrefix(dir+"/", root+"/"))
		}
	}
	return ""
}

// folder returns the workspace's name for an import path, or for a file named by one.
func (cmd command) folder(importPath string) string {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if dir, ok := cmd.modules[prefix]; ok {
			return path.Join(dir, importPath[len(prefix):])
		}
	}
	return cmd.dir
}

// testName returns the name under which a test of a package is reported.
func (cmd command) testName(pkg, name string) string {
	if dir := cmd.folder(pkg); dir != "." {
		return dir + "." + name
	}
	return name
}
