package syntax_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

// view is what a language's own parser and ours must agree on.
type view struct {
	Funcs      []string // name:line-endline
	Strings    []int    // the line of each
	Operations []string // the text of binary ones
}

func compare(t *testing.T, path string, want view) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var got view
	f := lang.Parse(path, string(text))
	for _, fn := range f.Funcs {
		if fn.Node.Kid(syntax.Key) != nil {
			got.Funcs = append(got.Funcs, fmt.Sprintf("%s:%d-%d", fn.Name, fn.Line, fn.EndLine))
		}
	}
	for i := 0; i < f.Len(); i++ {
		if f.At(i).Kind == syntax.String {
			got.Strings = append(got.Strings, f.At(i).Line)
			i = f.Partner(i)
		}
	}
	for n := range f.Root.Walk {
		if n.Is(syntax.Binary) {
			got.Operations = append(got.Operations, n.Text())
		}
	}
	if err := checkTree(f); err != nil {
		t.Errorf("%s: %v", path, err)
	}
	for _, operation := range want.Operations {
		if !slices.Contains(got.Operations, operation) {
			t.Errorf("%s: no node is %s", path, operation)
		}
	}
	if !slices.Equal(got.Funcs, want.Funcs) {
		t.Errorf("%s: functions\n got %v\nwant %v", path, got.Funcs, want.Funcs)
	}
	if !slices.Equal(got.Strings, want.Strings) {
		t.Errorf("%s: %d strings, want %d, or on other lines", path, len(got.Strings), len(want.Strings))
	}
}

func goFiles(t testing.TB, pattern string) []string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Skip("needs go:", err)
	}
	paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", pattern))
	if len(paths) == 0 {
		t.Skip("needs the source of Go's standard library")
	}
	return paths
}

func TestAgreesWithGoParser(t *testing.T) {
	for _, path := range goFiles(t, "[b-m]*/*.go") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := token.NewFileSet()
		tree, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		line := func(p token.Pos) int { return files.PositionFor(p, false).Line }
		var want view
		for _, decl := range tree.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				want.Funcs = append(want.Funcs, fmt.Sprintf("%s:%d-%d", fn.Name, line(fn.Pos()), line(fn.End()-1)))
			}
		}
		ast.Inspect(tree, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				want.Operations = append(want.Operations, string(text[n.Pos()-tree.FileStart:n.End()-tree.FileStart]))
			case *ast.ArrayType, *ast.TypeSpec, *ast.FuncType:
				return false
			}
			return true
		})
		var s scanner.Scanner
		s.Init(files.AddFile(path, -1, len(text)), text, nil, 0)
		for pos, kind, _ := s.Scan(); kind != token.EOF; pos, kind, _ = s.Scan() {
			if kind == token.STRING || kind == token.CHAR {
				want.Strings = append(want.Strings, line(pos))
			}
		}
		compare(t, path, want)
	}
}

const pythonViews = `
import ast, glob, json, os, tokenize
views = {}
for path in glob.glob(os.path.join(os.path.dirname(os.__file__), "[d-h]*.py")):
    with open(path, "rb") as f:
        text = f.read()
        tree = list(ast.walk(ast.parse(text)))
        nodes = [n for n in tree if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))]
        f.seek(0)
        strings = []
        depth = 0
        for t in tokenize.tokenize(f.readline):
            kind = tokenize.tok_name[t.type]
            if depth == 0 and kind.endswith(("STRING", "STRING_START")):
                strings.append(t.start[0])
            depth += kind.endswith("STRING_START") - kind.endswith("STRING_END")
    lines = text.splitlines()
    in_f_strings = {id(m) for n in tree if isinstance(n, ast.JoinedStr) for m in ast.walk(n)}
    operations = [lines[n.lineno - 1][n.col_offset:n.end_col_offset].decode() for n in tree
        if isinstance(n, (ast.BinOp, ast.BoolOp, ast.Compare)) and n.lineno == n.end_lineno and id(n) not in in_f_strings]
    nodes.sort(key=lambda n: n.lineno)
    views[path] = {"Funcs": [f"{n.name}:{n.lineno}-{n.end_lineno}" for n in nodes], "Strings": strings, "Operations": operations}
print(json.dumps(views))
`

func TestAgreesWithPythonAST(t *testing.T) {
	if err := exec.Command("python3", "-c", "").Run(); err != nil {
		t.Skip("needs python3:", err)
	}
	out, err := exec.Command("python3", "-c", pythonViews).Output()
	if err != nil {
		t.Fatal(err)
	}
	var views map[string]view
	if err := json.Unmarshal(out, &views); err != nil || len(views) == 0 {
		t.Fatalf("%d files, error %v", len(views), err)
	}
	for path, want := range views {
		compare(t, path, want)
	}
}

func BenchmarkParse(b *testing.B) {
	text, err := os.ReadFile(goFiles(b, "net/http/server.go")[0])
	if err != nil {
		b.Fatal(err)
	}
	b.Run("source", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			lang.Parse("a.go", string(text))
		}
	})
	b.Run("go/parser", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if _, err := parser.ParseFile(token.NewFileSet(), "a.go", text, parser.SkipObjectResolution); err != nil {
				b.Fatal(err)
			}
		}
	})
}
