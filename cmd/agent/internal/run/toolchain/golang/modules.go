package golang

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/beside"
	"countersign/workspace"
)

// directives returns the arguments of each use of a verb in a go.mod or go.work, or
// nothing if the file does not parse. The parser's strict mode would refuse a file that
// a newer Go wrote, and its lax mode gives "use" and "replace" only as syntax.
func directives(text, verb string) (found [][]string) {
	file, err := modfile.ParseLax("go.mod", []byte(text), nil)
	if err != nil {
		return nil
	}
	add := func(words []string) {
		if len(words) < 2 || words[0] != verb {
			return
		}
		var args []string
		for _, word := range words[1:] {
			args = append(args, strings.Trim(word, "\"`"))
		}
		found = append(found, args)
	}
	for _, statement := range file.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			add(statement.Token)
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				add(slices.Concat(statement.Token, line.Token))
			}
		}
	}
	return found
}

// modules returns the folder of each module that a go command in dir sees as its
// own, by the module's path.
func modules(p testrun.Project, dir string) map[string]string {
	dirs := []string{dir}
	for _, use := range directives(p.Text(path.Join(dir, "go.work")), "use") {
		dirs = append(dirs, path.Join(dir, use[0]))
	}
	found := map[string]string{}
	for _, dir := range dirs {
		if module := modulePath(p.Text(path.Join(dir, "go.mod"))); module != "" {
			found[module] = dir
		}
	}
	return found
}

// modulePath finds the path even in a go.mod that does not parse, so that the go
// command is started and says what is wrong.
func modulePath(goMod string) string {
	if declared := directives(goMod, "module"); len(declared) > 0 {
		return declared[0][0]
	}
	return modfile.ModulePath([]byte(goMod))
}

// testedModules returns the folders below the root that hold a module with tests.
func testedModules(p testrun.Project) (dirs []string) {
	ignored := directives(p.Text("go.mod"), "ignore")
	isOwn := func(file string) bool {
		return !isForeign(file) && !slices.ContainsFunc(ignored, func(ignore []string) bool { return isIgnored(file, ignore[0]) })
	}
	files := slices.DeleteFunc(moduleAndTestFiles(p), func(file string) bool { return !isOwn(file) })
	roots := map[string]bool{".": true}
	for _, file := range files {
		roots[path.Dir(file)] = roots[path.Dir(file)] || path.Base(file) == "go.mod"
	}
	for _, file := range files {
		dir := path.Dir(file)
		for !roots[dir] {
			dir = path.Dir(dir)
		}
		if dir != "." && holdsTests(file) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// moduleAndTestFiles looks through all of a Go project, and only near the root of
// any other, whose start a whole walk would slow.
func moduleAndTestFiles(p testrun.Project) (files []string) {
	wanted := func(file string) bool { return path.Base(file) == "go.mod" || holdsTests(file) }
	if !p.Has("go.mod", "go.work") && p.Find(func(string) bool { return true }, wanted) == nil {
		return nil
	}
	for entry, err := range p.Walk(context.Background(), ".", 0) {
		isFile := err == nil && !entry.Dir
		if isFile && wanted(entry.Path) {
			files = append(files, entry.Path)
		}
	}
	return files
}

// isForeign reports whether a file lies where the go command does not look, or among
// sample projects.
func isForeign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		unlisted := folder != "." && strings.ContainsAny(folder[:1], "._")
		return unlisted || slices.Contains([]string{"testdata", "vendor", "fixtures", "third_party"}, folder)
	})
}

// isIgnored applies one "ignore" directive, which holds at any depth unless it starts with "./".
func isIgnored(file, folder string) bool {
	if strings.HasPrefix(folder, "./") {
		return strings.HasPrefix(file, path.Clean(folder)+"/")
	}
	return strings.Contains("/"+file, "/"+path.Clean(folder)+"/")
}

// modulesBeside returns the folders outside the workspace that its modules name
// with "use" or "replace".
func modulesBeside(root string) []string {
	start := []string{root}
	if ws, err := workspace.Open(root); err == nil {
		defer ws.Close()
		for _, dir := range testedModules(testrun.Project{Workspace: ws}) {
			start = append(start, filepath.Join(root, dir))
		}
	}
	return beside.Follow(root, "go.mod", start, namedFolders)
}

func namedFolders(dir string) (folders []string) {
	goMod, goWork := beside.Text(dir, "go.mod"), beside.Text(dir, "go.work")
	for _, use := range directives(goWork, "use") {
		folders = append(folders, use[0])
	}
	for _, replace := range slices.Concat(directives(goMod, "replace"), directives(goWork, "replace")) {
		// A module has a version after it, and a folder has none.
		if last := len(replace) - 1; last > 0 && replace[last-1] == "=>" {
			folders = append(folders, replace[last])
		}
	}
	return folders
}
