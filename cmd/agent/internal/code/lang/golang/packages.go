package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A loader checks the types of a project's own packages. It reads no other package, so
// nothing is known of a value that comes from one. Files for every system are checked together.
type loader struct {
	files   spec.Files
	set     *token.FileSet
	info    *types.Info
	folders map[string]*types.Package // nil while one is being checked
	modules map[string]string         // the folder of each module that has been met, by its path
	trees   []checkedFile
	faults  map[token.Pos]string
	// amend may change each file before it is checked.
	amend func(name string, tree *ast.File)
}

type checkedFile struct {
	*ast.File
	path string
	pkg  *types.Package
}

func newLoader(files spec.Files) *loader {
	return &loader{
		files: files, set: token.NewFileSet(), folders: map[string]*types.Package{}, modules: map[string]string{}, faults: map[token.Pos]string{},
		info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
}

// importPath returns the path by which a folder is imported.
func (l *loader) importPath(folder string) string {
	for dir := folder; ; dir = path.Dir(dir) {
		if module := modfile.ModulePath([]byte(l.files.Text(path.Join(dir, "go.mod")))); module != "" {
			l.modules[module] = dir
			if dir == "." {
				return path.Join(module, folder)
			}
			return module + strings.TrimPrefix(folder, dir)
		}
		if dir == "." {
			return folder
		}
	}
}

// Import implements types.Importer.
func (l *loader) Import(importPath string) (*types.Package, error) {
	for module := importPath; module != "." && module != "/"; module = path.Dir(module) {
		if dir, known := l.modules[module]; known {
			if pkg := l.load(path.Join(dir, strings.TrimPrefix(importPath, module))); pkg != nil {
				return pkg, nil
			}
		}
	}
	return nil, errors.New("not a package of the project")
}

// load checks a folder's package with its tests, and then any other package in it.
func (l *loader) load(folder string) *types.Package {
	if pkg, begun := l.folders[folder]; begun {
		return pkg
	}
	l.folders[folder] = nil
	byName := map[string][]*ast.File{}
	own := ""
	for _, name := range l.files.In(folder) {
		if tree := l.parse(name); tree != nil {
			byName[tree.Name.Name] = append(byName[tree.Name.Name], tree)
			isImportable := tree.Name.Name != "main" && !strings.HasSuffix(tree.Name.Name, "_test")
			if isImportable || own == "" {
				own = tree.Name.Name
			}
		}
	}
	if own == "" {
		return nil
	}
	l.folders[folder] = l.check(l.importPath(folder), byName[own])
	delete(byName, own)
	for name, trees := range byName {
		l.check(name, trees)
	}
	return l.folders[folder]
}

// parse returns nil for a file that is not Go, or has no package clause.
func (l *loader) parse(name string) *ast.File {
	if path.Ext(name) != ".go" {
		return nil
	}
	tree, _ := parser.ParseFile(l.set, name, l.files.Text(name), parser.SkipObjectResolution) // a part is better than nothing
	if tree == nil || !tree.Package.IsValid() {
		return nil
	}
	if l.amend != nil {
		l.amend(name, tree)
	}
	return tree
}

func (l *loader) check(importPath string, trees []*ast.File) *types.Package {
	config := types.Config{Importer: l, FakeImportC: true, Error: func(err error) {
		if e, ok := errors.AsType[types.Error](err); ok {
			l.faults[e.Pos] += e.Msg + "\n"
		}
	}}
	pkg, _ := config.Check(importPath, l.set, trees, l.info) // each error went to config.Error
	for _, tree := range trees {
		l.trees = append(l.trees, checkedFile{tree, l.set.File(tree.FileStart).Name(), pkg})
	}
	return pkg
}

// loadMentioning checks the packages that have any of the words.
func (l *loader) loadMentioning(words ...string) {
	for _, word := range words {
		for _, name := range l.files.Mentioning(word) {
			l.load(path.Dir(name))
		}
	}
}

// use returns the edit that puts text in place of what lies between two positions.
func (l *loader) use(from, to token.Pos, text string, certainty spec.Certainty) spec.Use {
	file := l.set.File(from)
	return spec.Use{Path: file.Name(), Range: syntax.Range{Start: file.Offset(from), End: file.Offset(to)}, Text: text, Certainty: certainty}
}
