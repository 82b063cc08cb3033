package python

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

func naming() spec.Naming {
	return spec.Naming{
		ModuleOf: moduleOf, Imports: imports, Resolve: resolve, Specifier: specifier, WriteImport: writeImport,
		Alias:      func(string) string { return "$ as #" },
		Submodules: true, ExportList: "__all__",
	}
}

func moduleOf(file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if path.Base(module) == "__init__" {
		return path.Dir(module)
	}
	return module
}

func imports(f *syntax.File) (all []spec.Import) {
	for n := range f.Root.Walk {
		switch {
		case !n.Is(syntax.Import):
		case f.Is(n.Lo, "from"):
			all = append(all, importedNames(f, n.Span)...)
		default:
			all = append(all, importedModules(f, n.Span)...)
		}
	}
	return all
}

// importedModules reads "import a.b, c as d".
func importedModules(f *syntax.File, statement syntax.Span) (all []spec.Import) {
	for _, item := range f.Items(syntax.Span{Lo: statement.Lo + 1, Hi: statement.Hi}) {
		dotted := item
		i := spec.Import{Statement: statement, Item: item, Name: spec.NoToken, Local: item.Lo, Dotted: true}
		if f.Is(item.Hi-2, "as") {
			dotted.Hi -= 2
			i.Local = item.Hi - 1
			i.Dotted = false
		}
		i.Specifier = f.Source(dotted)
		i.At = f.Bytes(dotted)
		all = append(all, i)
	}
	return all
}

// importedNames reads "from a import (b, c as d)".
func importedNames(f *syntax.File, statement syntax.Span) (all []spec.Import) {
	keyword := f.Find(statement.Lo, "import")
	if !statement.Has(keyword) {
		return nil
	}
	dotted := syntax.Span{Lo: statement.Lo + 1, Hi: keyword}
	list := syntax.Span{Lo: keyword + 1, Hi: statement.Hi}
	if f.Is(list.Lo, "(") {
		list = f.Inside(list.Lo)
	}
	for _, item := range f.Items(list) {
		i := spec.Import{Statement: statement, Item: item, Specifier: f.Source(dotted), At: f.Bytes(dotted), Name: item.Lo, Local: item.Hi - 1}
		if i.Star = f.Is(item.Lo, "*"); i.Star {
			i.Name, i.Local = spec.NoToken, spec.NoToken
		}
		all = append(all, i)
	}
	return all
}

func resolve(files spec.Files, from, specifier string) (modules []string) {
	name := strings.TrimLeft(specifier, ".")
	rest := strings.ReplaceAll(name, ".", "/")
	if dots := len(specifier) - len(name); dots > 0 {
		return []string{path.Join(from, strings.Repeat("../", dots), rest)}
	}
	for _, root := range importRoots(files, from) {
		modules = append(modules, path.Join(root, rest))
	}
	return modules
}

// importRoots returns the folders that may be on a file's import path, the nearest first.
func importRoots(files spec.Files, from string) (roots []string) {
	for dir := path.Dir(from); ; dir = path.Dir(dir) {
		if dir == "." || !isPackage(files, dir) {
			roots = append(roots, dir, path.Join(dir, "src"), path.Join(dir, "lib"))
		}
		if dir == "." {
			return roots
		}
	}
}

func isPackage(files spec.Files, dir string) bool { return files.Has(path.Join(dir, "__init__.py")) }

func specifier(files spec.Files, from, now, like, was string) string {
	isRelative := strings.HasPrefix(like, ".")
	hasNoManner := like == "" && isPackage(files, path.Dir(from))
	if relative := relativeSpecifier(from, now); relative != "" {
		if isRelative || hasNoManner {
			return relative
		}
	}
	roots := importRoots(files, from)
	// The innermost root gives the name that the package knows itself by.
	slices.SortStableFunc(roots, func(a, b string) int { return len(b) - len(a) })
	if root, found := strings.CutSuffix(was, strings.ReplaceAll(like, ".", "/")); found && like != "" {
		roots = slices.Insert(roots, 0, path.Clean(root))
	}
	for _, root := range roots {
		if rest, inside := strings.CutPrefix(now, root+"/"); inside || root == "." {
			return strings.ReplaceAll(rest, "/", ".")
		}
	}
	return ""
}

// relativeSpecifier returns "" if the two share no folder.
func relativeSpecifier(from, module string) string {
	dots := "."
	for dir := path.Dir(from); dir != "."; dir = path.Dir(dir) {
		if rest, inside := strings.CutPrefix(module+"/", dir+"/"); inside {
			return dots + strings.ReplaceAll(strings.TrimSuffix(rest, "/"), "/", ".")
		}
		dots += "."
	}
	return ""
}

func writeImport(_ *syntax.File, specifier, local string, whole bool) string {
	if !whole {
		return "from " + specifier + " import " + local
	}
	end := strings.LastIndexByte(specifier, '.') + 1
	parent, name := specifier[:end], specifier[end:]
	if name != local {
		name += " as " + local
	}
	if parent == "" {
		return "import " + name
	}
	if strings.Trim(parent, ".") != "" {
		parent = strings.TrimSuffix(parent, ".")
	}
	return "from " + parent + " import " + name
}
