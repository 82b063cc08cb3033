package node

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

const buildScript = "build"

// maxTestsRead is how many test files are read to learn what the tests load.
const maxTestsRead = 200

// namedPath matches a string that may name a module or a file of the package.
var namedPath = testrun.Pattern(`(?:require|import|from)\s*\(?\s*['"]([^'"\n]+)['"]|['"]((?:\.\.?/)*(?:dist|build)(?:/[^'"\n]*)?)['"]`)

// builtFolders returns the folders that the package's build script makes and its tests
// load, from the workspace's root. A patch to the source reaches those tests only
// through a build.
func (k pkg) builtFolders() (folders []string) {
	if !k.hasScript(buildScript) {
		return nil
	}
	isOnTheWay := func(dir string) bool {
		return k.dir == "." || strings.HasPrefix(dir+"/", k.dir+"/") || strings.HasPrefix(k.dir, dir+"/")
	}
	isOwnTest := func(file string) bool { return holdsTests(file) && isOnTheWay(path.Dir(file)) }
	tests := k.Find(isOnTheWay, isOwnTest)
	loaded := k.argumentsOfTestScript()
	for _, file := range tests[:min(len(tests), maxTestsRead)] {
		loaded = append(loaded, k.pathsIn(file)...)
	}
	for _, name := range loaded {
		folder := k.topFolderOf(name)
		if !slices.Contains(folders, folder) && k.isBuildOutput(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// argumentsOfTestScript returns the paths that the test script names, as it does for built tests.
func (k pkg) argumentsOfTestScript() (paths []string) {
	for _, s := range k.steps("test", nil, 0) {
		if c, isTest := parseCall(s.argv); isTest {
			for _, arg := range c.args {
				paths = append(paths, path.Join(k.dir, arg))
			}
		}
	}
	return paths
}

// pathsIn returns what a test file imports or starts, from the workspace's root.
func (k pkg) pathsIn(file string) (paths []string) {
	for _, m := range namedPath().FindAllStringSubmatch(k.Text(file), -1) {
		imported, named := m[1], m[2]
		target := path.Join(path.Dir(file), imported+named)
		isRelative := strings.HasPrefix(imported+named, ".")
		switch {
		case isRelative && target == k.dir, imported != "" && imported == k.Name:
			paths = append(paths, k.entryFiles()...)
		case isRelative:
			paths = append(paths, target)
		case strings.Contains(named, "/"): // a program that the test starts, from the package's folder
			paths = append(paths, path.Join(k.dir, named))
		}
	}
	return paths
}

var fileInExports = testrun.Pattern(`"(\./[^"]+\.[cm]?js)"`)

// entryFiles returns what an import of the package itself may load.
func (k pkg) entryFiles() []string {
	files := []string{path.Join(k.dir, k.Main)}
	for _, m := range fileInExports().FindAllSubmatch(k.Exports, -1) {
		files = append(files, path.Join(k.dir, string(m[1])))
	}
	return files
}

// topFolderOf returns the folder directly in the package that holds a path.
func (k pkg) topFolderOf(name string) string {
	inside := name
	if k.dir != "." {
		inside = strings.TrimPrefix(name, k.dir+"/")
	}
	top, _, _ := strings.Cut(inside, "/")
	return path.Join(k.dir, top)
}

// isBuildOutput takes a folder of a usual name for output. Projects keep their source or
// their build's scripts under some of those names, so git must ignore those.
func (k pkg) isBuildOutput(folder string) bool {
	switch path.Base(folder) {
	case "dist":
		return true
	case "build", "lib", "out", "cjs", "esm", "es", "compiled", "distribution", ".output":
		return k.Ignored(folder + "/index.js")
	}
	return false
}
