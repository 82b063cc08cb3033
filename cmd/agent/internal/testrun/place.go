package testrun

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

const maxFrames = 20

// mention finds a path and line as Python, Maven and TypeScript write them,
// and as everyone else does.
var mention = pattern(`File "([^"\n]+)", line (\d+)|((?:[A-Za-z]:)?[^\t\n:()'"<>\[\]=,]+\.[A-Za-z]+)(?::\[?|\()(\d+)`)

// relative rewrites the absolute paths in s that lead into the workspace.
func (a *attempt) relative(s string) string {
	for _, root := range []string{a.result.Root, a.ws.Dir()} {
		if root == "" || !strings.Contains(s, filepath.Base(root)) && !strings.Contains(s, "file://") {
			continue
		}
		slashed := filepath.ToSlash(root) + "/"
		link := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(slashed, "/")}
		for _, prefix := range []string{link.String(), link.Path, slashed, root + `\`} {
			s = trimEach(s, prefix)
		}
	}
	return s
}

// trimEach drops prefix wherever it starts a path, but not from the middle of a longer one.
func trimEach(s, prefix string) string {
	parts := strings.Split(s, prefix)
	for i, part := range parts[:len(parts)-1] {
		if part != "" && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._", rune(part[len(part)-1])) {
			parts[i] += prefix
		}
	}
	return strings.Join(parts, "")
}

// file returns the workspace's name for a file that a tool named, or "" if it
// is not the project's own. A relative name is tried in each of dirs, then in the root.
func (a *attempt) file(name string, dirs ...string) string {
	name = strings.ReplaceAll(a.relative(name), `\`, "/")
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return ""
	}
	for _, dir := range append(slices.Clip(dirs), ".") {
		if rel := path.Join(dir, name); a.owns(rel) {
			return rel
		}
	}
	return ""
}

func (a *attempt) owns(rel string) bool {
	own, known := a.owned[rel]
	if known {
		return own
	}
	foreign := func(dir string) bool { return dir == "node_modules" || dir == "site-packages" }
	if filepath.IsLocal(rel) && !a.ws.Hidden(rel) && !slices.ContainsFunc(strings.Split(rel, "/"), foreign) {
		info, err := os.Stat(filepath.Join(a.ws.Dir(), rel))
		own = err == nil && info.Mode().IsRegular() ||
			slices.ContainsFunc(a.Patch, func(f sandbox.File) bool { return f.Path == rel && !f.Delete })
	}
	a.owned[rel] = own
	return own
}

// places returns the workspace's lines that text names, in order.
func (a *attempt) places(text string, dirs ...string) []Place {
	var found []Place
	for _, m := range mention().FindAllStringSubmatch(a.relative(plain(text)), -1) {
		line, _ := strconv.Atoi(m[2] + m[4])
		found = addPlace(found, Place{a.fileAtEnd(m[1]+m[3], dirs), line})
	}
	return found
}

// fileAtEnd finds the file whose name ends words, as a name may have spaces in it, or be from a URL.
func (a *attempt) fileAtEnd(words string, dirs []string) string {
	const longestName = 300
	words = words[max(0, len(words)-longestName):]
	for more := true; more; _, words, more = strings.Cut(words, " ") {
		decoded, _ := url.PathUnescape(words)
		if file := cmp.Or(a.file(words, dirs...), a.file(decoded, dirs...)); file != "" {
			return file
		}
	}
	return ""
}

func addPlace(places []Place, p Place) []Place {
	if p.Path == "" || p.Line <= 0 || len(places) == maxFrames || slices.Contains(places, p) {
		return places
	}
	return append(places, p)
}

// outermost returns the last frame that lies in a file that match accepts.
func outermost(frames []Place, match func(path string) bool) (Place, bool) {
	for _, frame := range slices.Backward(frames) {
		if match(frame.Path) {
			return frame, true
		}
	}
	return Place{}, false
}
