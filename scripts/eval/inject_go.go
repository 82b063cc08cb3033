package main

import (
	"context"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func goStdlib() stdlib {
	return stdlib{
		language: "go",
		runner:   "go",
		// These import no internal package and need no test data.
		packages: []string{
			"container/list", "container/ring", "encoding/ascii85", "encoding/base32", "encoding/csv",
			"encoding/hex", "go/build/constraint", "go/constant", "net/mail",
			"regexp/syntax", "text/scanner", "text/tabwriter", "text/template/parse",
		},
		command:    []string{"go", "test", "./..."},
		probeFlags: []string{"-timeout=10s"},
		load:       loadGo,
		testFailed: func(output string) bool {
			return strings.Contains(output, "--- FAIL: ") && !strings.Contains(output, "test timed out")
		},
	}
}

// loadGo makes a module of one package. Its own import path is rewritten, or
// its external tests would test the installed package.
func loadGo(ctx context.Context, name string) (map[string]string, []mutation, error) {
	env, err := output(ctx, "go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, nil, err
	}
	release, root, _ := strings.Cut(string(env), "\n")
	pkg, err := build.ImportDir(filepath.Join(root, "src", name), 0)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, because %w", errUnusable, err)
	}
	module := "example.com/" + path.Base(name)
	files := map[string]string{
		"go.mod": fmt.Sprintf("module %s\n\ngo %s\n", module, strings.TrimPrefix(version.Lang(release), "go")),
	}
	imports := strings.NewReplacer(
		"\t"+strconv.Quote(name)+"\n", "\t"+strconv.Quote(module)+"\n",
		". "+strconv.Quote(name)+"\n", ". "+strconv.Quote(module)+"\n",
		"import "+strconv.Quote(name), "import "+strconv.Quote(module),
	)
	for _, file := range slices.Concat(pkg.GoFiles, pkg.TestGoFiles, pkg.XTestGoFiles) {
		b, err := os.ReadFile(filepath.Join(pkg.Dir, file))
		if err != nil {
			return nil, nil, err
		}
		files[file] = imports.Replace(string(b))
	}
	faults, err := goFaults(files, pkg.GoFiles)
	return files, faults, err
}
