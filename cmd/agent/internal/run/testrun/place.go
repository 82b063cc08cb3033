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

	"countersign/cmd/agent/internal/run/sandbox"
)

const (
	maxFrames   = 20  // places kept of one stack or text
	maxMentions = 400 // mentions that StackIn reads
)

// The parts of a path in a tool's output. It may have brackets only as a web route has
// them: a/(group)/[id].x.
const (
	drivePattern    = `(?:[A-Za-z]:)?`
	routePattern    = `[/\\](?:\[+[\w.=-]+\]+|\([\w-]+\))`
	pathCharPattern = `[^\t\n:()'"<>\[\]=,]`
	filePattern     = drivePattern + `(?:` + routePattern + `|` + pathCharPattern + `)+\.[A-Za-z]+`
)

// mentionPattern finds a path and line. Groups 1 and 2 hold them for the form
// File "a.x", line 3. Groups 3 and 4 hold them for a.x:3, a.x:[3,1] and a.x(3,1).
var mentionPattern = Pattern(`File "([^"\n]+)", line (\d+)|(` + filePattern + `)(?::\[?|\()(\d+)`)

// A mention is a file and line as a tool printed them.
type mention struct {
	words string // the path; since a path may have spaces, the words before it may be here too
	line  int
}

// findMentions returns the first limit mentions in text, or all if limit is negative.
func findMentions(text string, limit int) (mentions []mention) {
	for _, m := range mentionPattern().FindAllStringSubmatch(text, limit) {
		line, _ := strconv.Atoi(cmp.Or(m[2], m[4]))
		mentions = append(mentions, mention{words: cmp.Or(m[1], m[3]), line: line})
	}
	return mentions
}

// relative makes the absolute paths in s that lead into the workspace relative to its root.
func (run *Run) relative(s string) string {
	for _, root := range []string{run.Result.Root, run.project.Dir()} {
		mayNameRoot := strings.Contains(s, filepath.Base(root)) || strings.Contains(s, "file://")
		if root == "" || !mayNameRoot {
			continue
		}
		slashed := filepath.ToSlash(root) + "/"
		link := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(slashed, "/")}
		// The root as a URL, as a URL's path (/C:/a/), with slashes, and as Windows writes it.
		for _, prefix := range []string{link.String(), link.Path, slashed, root + `\`} {
			s = trimPathPrefix(s, prefix)
		}
	}
	return s
}

// trimPathPrefix drops prefix wherever it starts a path, but not from the middle of a longer one.
func trimPathPrefix(s, prefix string) string {
	const nameChars = "abcdefghijklmnopqrstuvwxyz0123456789._"
	parts := strings.Split(s, prefix)
	for i, part := range parts[:len(parts)-1] {
		insideLongerPath := part != "" && strings.ContainsRune(nameChars, rune(part[len(part)-1]))
		if insideLongerPath {
			parts[i] += prefix
		}
	}
	return strings.Join(parts, "")
}

// File returns the workspace's name for a file that a tool named, or "" if it
// is not the project's own. A relative name is tried in each of dirs, then in the root.
func (run *Run) File(name string, dirs ...string) string {
	name = strings.ReplaceAll(run.relative(name), `\`, "/")
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return ""
	}
	for _, dir := range append(slices.Clip(dirs), ".") {
		if rel := path.Join(dir, name); run.owns(rel) {
			return rel
		}
	}
	return ""
}

// owns reports whether rel is a file of the project's own, and remembers the answer.
func (run *Run) owns(rel string) bool {
	own, known := run.owned[rel]
	if !known {
		own = run.project.mayOwn(rel) && run.hasFile(rel)
		run.owned[rel] = own
	}
	return own
}

// mayOwn reports whether rel lies in the project, and is neither hidden nor part of a dependency.
func (p Project) mayOwn(rel string) bool {
	if !filepath.IsLocal(rel) || p.Hidden(rel) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(rel, "/"), p.isDependency)
}

// hasFile reports whether the workspace or the patch has a regular file at rel.
func (run *Run) hasFile(rel string) bool {
	if info, err := os.Stat(filepath.Join(run.project.Dir(), rel)); err == nil && info.Mode().IsRegular() {
		return true
	}
	return slices.ContainsFunc(run.Patch, func(f sandbox.File) bool { return f.Path == rel && !f.Delete })
}

// Places returns the workspace's lines that text names, in order.
func (run *Run) Places(text string, dirs ...string) []Place {
	var found []Place
	for _, m := range findMentions(run.relative(Plain(text)), -1) {
		found = AddPlace(found, Place{run.fileAtEnd(m.words, dirs), m.line})
	}
	return found
}

// stack returns the places of a printed stack, innermost first.
func (run *Run) stack(text string, dirs ...string) []Place {
	frames := run.Places(text, dirs...)
	if run.project.printsOutermostFirst(text) {
		slices.Reverse(frames)
	}
	return frames
}

// fileAtEnd returns the file that the last few of the words name. A file's name may
// have spaces in it, or be escaped as in a URL. So it tries all the words, and then drops
// one at a time from the front.
func (run *Run) fileAtEnd(words string, dirs []string) string {
	const longestName = 300
	words = words[max(0, len(words)-longestName):]
	for more := true; more; _, words, more = strings.Cut(words, " ") {
		decoded, _ := url.PathUnescape(words)
		if file := cmp.Or(run.File(words, dirs...), run.File(decoded, dirs...)); file != "" {
			return file
		}
	}
	return ""
}

// AddPlace appends p, unless it lacks a path or a line, is there already, or places is full.
func AddPlace(places []Place, p Place) []Place {
	if p.Path == "" || p.Line <= 0 {
		return places
	}
	if len(places) == maxFrames || slices.Contains(places, p) {
		return places
	}
	return append(places, p)
}

// Outermost returns the last frame that lies in a file that match accepts.
func Outermost(frames []Place, match func(path string) bool) (Place, bool) {
	for _, frame := range slices.Backward(frames) {
		if match(frame.Path) {
			return frame, true
		}
	}
	return Place{}, false
}

// StackIn returns the project's lines that a printed stack names, innermost first. It may
// have been printed on another machine, so a file is known by the end of its path.
func (p Project) StackIn(text string) (frames []Place) {
	mentions := findMentions(strings.ReplaceAll(Plain(text), `\`, "/"), maxMentions)
	names := map[string]bool{}
	for _, m := range mentions {
		names[baseName(m.words)] = true
	}
	enterFolder := func(string) bool { return len(names) > 0 } // with no name to find, skip the walk
	isNamed := func(file string) bool { return names[path.Base(file)] }
	files := p.Find(enterFolder, isNamed)
	if p.printsOutermostFirst(text) {
		slices.Reverse(mentions)
	}
	for _, m := range mentions {
		frames = AddPlace(frames, Place{likeliestFile(m.words, files), m.line})
	}
	return frames
}

// baseName returns what follows the last slash or space.
func baseName(words string) string { return words[strings.LastIndexAny(words, "/ ")+1:] }

// likeliestFile returns the file whose path ends most like the name. A match of the
// base name alone is weak, since a library may have a file of that name too. It counts
// only if the name or the file has no folder.
func likeliestFile(name string, files []string) (best string) {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == ' ' })
	most := 0
	for _, file := range files {
		own := strings.Split(file, "/")
		shared := 0
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		baseIsEnough := len(own) == 1 || !strings.Contains(name, "/")
		convincing := shared > 1 || baseIsEnough
		if convincing && shared > most {
			best, most = file, shared
		}
	}
	return best
}

func (p Project) printsOutermostFirst(text string) bool {
	return slices.ContainsFunc(p.Toolchains, func(t Toolchain) bool {
		return t.OutermostFirst != "" && strings.Contains(text, t.OutermostFirst)
	})
}
