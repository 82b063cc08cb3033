package golang

import (
	"go/build"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// isForAnotherSystem reports whether a file is built for some system, but not for this one.
// It is false for a file that needs a build tag of the project's own, which may well be set.
func isForAnotherSystem(f *syntax.File) bool { return isBuiltElsewhere(f.Path, f.Text) }

func isBuiltElsewhere(name, text string) bool {
	isBuiltOn := func(system string) bool {
		target := build.Default
		target.GOOS = system
		target.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
		matches, err := target.MatchFile(path.Split(name))
		return matches && err == nil
	}
	systems := strings.Fields("linux darwin windows freebsd netbsd openbsd dragonfly solaris aix zos plan9 js wasip1")
	return !isBuiltOn(runtime.GOOS) && slices.ContainsFunc(systems, isBuiltOn)
}
