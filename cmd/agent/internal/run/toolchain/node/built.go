package node

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/script"
	"countersign/cmd/agent/internal/run/testrun"
)

// maxFilesRead is how many files are read to learn what the tests load.
const maxFilesRead = 400

var (
	// As in require("a"), import("a") and from "a". The group is the path.
	importedPath = testrun.Pattern(`(?:require|import|from)\s*\(?\s*['"]([^'"\n]+)['"]`)
	// A test may also start a program, or put its path together.
	namedPath = testrun.Pattern(`['"]((?:\.\.?/)*dist(?:/[^'"\n]*)?)['"]|['" ]([\w./-]+\.[cm]?js)['" ]`)
	// A config's moduleNameMapper or alias object, up to the first closing brace.
	moduleMapper = testrun.Pattern(`(?s)(?:moduleNameMapper|alias)['"]?\s*:\s*\{.*?\}`)
	mappedPath   = testrun.Pattern(`(?:<rootDir>|['"]\.)/([\w./-]+)`)
)

// A build is a package whose built files some tests load.
type build struct {
	pkg
	folders []string // from the workspace's root
}

// buildScript returns the name of the script that builds the package, or "".
func (k pkg) buildScript() string {
	for _, name := range []string{"build", "compile"} {
		if k.hasScript(name) {
			return name
		}
	}
	return ""
}

// builds returns the packages whose built files this one's tests load, this one last. A
// patch to their source reaches those tests only through a build.
func (k pkg) builds() (found []build) {
	root := openPackage(k.Project, ".")
	others := slices.DeleteFunc(append(root.members(), root), func(other pkg) bool { return other.dir == k.dir })
	builders := slices.DeleteFunc(append(others, k), func(p pkg) bool { return p.buildScript() == "" })
	if len(builders) == 0 {
		return nil
	}
	loaded := k.loadedByTests(builders)
	for _, builder := range builders {
		b := build{pkg: builder}
		for _, name := range loaded {
			if folder := builder.topFolderOf(name); !slices.Contains(b.folders, folder) && builder.holdsOutput(folder, name) {
				b.folders = append(b.folders, folder)
			}
		}
		if b.folders != nil {
			found = append(found, b)
		}
	}
	return found
}

func (k pkg) holdsOutput(folder, name string) bool {
	return strings.HasPrefix(name+"/", folder+"/") && k.isBuildOutput(folder)
}

// loadedByTests returns the paths that the tests name, and those that these files name in turn.
func (k pkg) loadedByTests(packages []pkg) []string {
	isOnTheWay := func(dir string) bool {
		nested := strings.HasPrefix(dir+"/", k.dir+"/") || strings.HasPrefix(k.dir, dir+"/")
		return k.dir == "." || nested
	}
	tests := k.Find(isOnTheWay, func(file string) bool { return holdsTests(file) && isOnTheWay(path.Dir(file)) })
	loaded := slices.Concat(k.argumentsOfTestScript(), k.mappedModules(), testrun.Spread(tests, maxFilesRead/2))
	seen := map[string]bool{}
	for i := 0; i < len(loaded) && len(seen) < maxFilesRead; i++ {
		for _, file := range []string{loaded[i], loaded[i] + ".js", loaded[i] + "/index.js"} {
			isNewScript := !seen[file] && scriptFile().MatchString(file)
			if isNewScript && k.Has(file) {
				seen[file] = true
				loaded = append(loaded, k.pathsIn(file, packages)...)
			}
		}
	}
	return loaded
}

// mappedModules returns the paths that a test tool's config puts in place of imports.
func (k pkg) mappedModules() (paths []string) {
	for _, name := range strings.Fields("package.json jest.config.js jest.config.cjs jest.config.mjs jest.config.ts jest.config.json vitest.config.js vitest.config.ts") {
		for _, m := range mappedPath().FindAllStringSubmatch(moduleMapper().FindString(k.Text(path.Join(k.dir, name))), -1) {
			paths = append(paths, path.Join(k.dir, m[1]))
		}
	}
	return paths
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

// pathsIn returns what a file imports or starts, from the workspace's root.
func (k pkg) pathsIn(file string, packages []pkg) (paths []string) {
	text := k.Text(file)
	for _, m := range importedPath().FindAllStringSubmatch(text, -1) {
		target := path.Join(path.Dir(file), m[1])
		isRelative := strings.HasPrefix(m[1], ".")
		if isRelative {
			paths = append(paths, target)
		}
		for _, p := range packages {
			isByName := p.Name != "" && strings.HasPrefix(m[1]+"/", p.Name+"/")
			isByFolder := isRelative && target == p.dir
			if isByName || isByFolder {
				paths = append(paths, p.entryFiles()...)
			}
		}
	}
	if !holdsTests(file) {
		return paths
	}
	for _, m := range namedPath().FindAllStringSubmatch(text, -1) {
		named := m[1] + m[2] // a path under dist, or a script; the other group is empty
		paths = append(paths, path.Join(path.Dir(file), named), path.Join(k.dir, named))
	}
	return paths
}

// withBuilds puts in front of the commands the builds that they lack. It also returns the
// folders that the tests load, and the first added build as a person would type it.
func (k pkg) withBuilds(manager string, commands []script.Command) (all []script.Command, folders, typedBuild []string) {
	for _, b := range k.builds() {
		folders = append(folders, b.folders...)
		own := b.commands(manager, b.buildScript(), nil, 0)
		isThere := func(c script.Command) bool {
			return slices.ContainsFunc(commands, func(other script.Command) bool { return other.Line == c.Line && other.Dir == c.Dir })
		}
		if isThere(own[len(own)-1]) {
			continue
		}
		all = append(all, own...)
		if typedBuild == nil {
			typedBuild = typed(manager, b.buildScript())
			if b.dir != "." {
				typedBuild = append(typedBuild, "--prefix", b.dir)
			}
		}
	}
	return append(all, commands...), folders, typedBuild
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

// isBuildOutput knows a build's folder by its name. Some projects keep source or scripts
// under these names, so any but "dist" counts only if git ignores it.
func (k pkg) isBuildOutput(folder string) bool {
	switch path.Base(folder) {
	case "dist":
		return true
	case "build", "lib", "out", "cjs", "esm", "es", "compiled", "distribution", ".output":
		return k.Ignored(folder + "/index.js")
	}
	return false
}
