package monorepo

import (
	"os"
	"slices"

	"golang.org/x/mod/modfile"
)

func goLists(root, member string) (isRoot, listed bool) {
	text, ok := read(root, "go.work")
	if !ok || os.Getenv("GOWORK") == "off" {
		return false, false
	}
	work, err := modfile.ParseWork("go.work", []byte(text), nil)
	if err != nil {
		return true, false
	}
	return true, slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return isPath(root, use.Path, member) })
}
