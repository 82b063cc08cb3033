package locate

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/workspace"
)

// These bound one search for definitions.
const (
	maxFolders      = 100
	maxEntries      = 20000
	maxScannedFiles = 300
	maxScannedBytes = 3 << 20
	maxFound        = 24
	importBytes     = 4 << 10 // the head of a file, where it names others
)

// A finder guesses which files define some names. It follows no language's
// import rules: it looks where the names, and the files that use them, point.
type finder struct {
	tooLarge []string // source files that were asked for, and not read
	ws       *workspace.Workspace
	patched  map[string]string
	listed   map[string][]workspace.Entry
	texts    map[string]scannedText
}

// A nearbyPath is a file or folder, and how far it is from where the clues point.
type nearbyPath struct {
	path     string
	distance float64
}

func nearer(a, b nearbyPath) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), strings.Compare(a.path, b.path))
}

// find returns the files likeliest to define the names that are used in from.
// It prefers a file that mentions names which few others do.
func (d *finder) find(ctx context.Context, names map[string]bool, from []*file) []string {
	paths := d.nearby(ctx, from, strings.Join(slices.Collect(maps.Keys(names)), " "))
	mentions := map[string][]int{}
	scanned := 0
	for i, candidate := range paths {
		if scanned >= maxScannedBytes || ctx.Err() != nil {
			break
		}
		text := d.scan(candidate.path)
		scanned += text.size
		for word := range text.words {
			if names[word] {
				mentions[word] = append(mentions[word], i)
			}
		}
	}
	rarest := make([]float64, len(paths))
	for _, seen := range mentions {
		for _, i := range seen {
			rarest[i] = max(rarest[i], 1/float64(len(seen)))
		}
	}
	var found []nearbyPath
	for i, l := range paths {
		if rarest[i] > 0 {
			found = append(found, nearbyPath{l.path, l.distance - 4*rarest[i]})
		}
	}
	slices.SortFunc(found, nearer)
	var best []string
	for _, l := range found[:min(len(found), maxFound)] {
		best = append(best, l.path)
	}
	return best
}

// read returns a file's real path, and its text as the run had it.
func (d *finder) read(path string) (resolved, text string, ok bool) {
	if len(d.patched) > 0 {
		resolved, _ = d.ws.Resolve(path) // a refused path resolves to nothing, which no draft has
		if text, ok := d.patched[resolved]; ok {
			return resolved, text, len(text) <= maxFileBytes
		}
	}
	f, err := d.ws.Read(path)
	if err != nil {
		return "", "", false
	}
	if len(f.Bytes) > maxFileBytes {
		if lang.Of(f.Path) != nil && !slices.Contains(d.tooLarge, f.Path) {
			d.tooLarge = append(d.tooLarge, f.Path)
		}
		return "", "", false
	}
	decoded, err := workspace.Decode(f.Bytes)
	if err != nil {
		return "", "", false
	}
	return f.Path, decoded.String(), true
}

// A scannedText is what is kept of a file that has been searched.
type scannedText struct {
	size  int
	words map[string]bool
}

func (d *finder) scan(path string) scannedText {
	if _, known := d.texts[path]; !known {
		_, text, _ := d.read(path)
		d.texts[path] = scannedText{len(text), wordSet(text)}
		if lang.Parts(path, text) != nil { // a component seldom holds its own name
			d.texts[path].words[componentName(path)] = true
		}
	}
	return d.texts[path]
}

// nearby returns source files, the nearest first. It goes first into the folders
// that hold the files in from, or that those files or the text name.
func (d *finder) nearby(ctx context.Context, from []*file, text string) []nearbyPath {
	o := newSearchOrder(from, text)
	queue := []nearbyPath{{path: "."}}
	var files []nearbyPath
	entries := 0
	for range maxFolders {
		if len(queue) == 0 || entries >= maxEntries {
			break
		}
		dir := slices.MinFunc(queue, nearer)
		queue = slices.DeleteFunc(queue, func(l nearbyPath) bool { return l == dir })
		for _, entry := range d.list(ctx, dir.path) {
			entries++
			if distance, ok := o.step(entry); ok && entry.Dir {
				queue = append(queue, nearbyPath{entry.Path, dir.distance + distance})
			} else if ok {
				files = append(files, nearbyPath{entry.Path, dir.distance + distance})
			}
		}
	}
	slices.SortFunc(files, nearer)
	return files[:min(len(files), maxScannedFiles)]
}

func (d *finder) list(ctx context.Context, dir string) []workspace.Entry {
	entries, known := d.listed[dir]
	if !known {
		for entry, err := range d.ws.Walk(ctx, dir, 1) {
			if err == nil {
				entries = append(entries, entry)
			}
		}
		for name := range d.patched { // a draft may have made it
			listed := slices.ContainsFunc(entries, func(e workspace.Entry) bool { return e.Path == name })
			if !listed && path.Dir(name) == dir {
				entries = append(entries, workspace.Entry{Path: name})
			}
		}
		d.listed[dir] = entries
	}
	return entries
}

// A searchOrder says where to look.
type searchOrder struct {
	words     map[string]bool // in lower case
	folders   map[string]bool // those that hold a file in use, at any depth
	homes     map[string]bool // the folders that hold such a file directly
	languages map[*spec.Language]bool
}

func newSearchOrder(from []*file, text string) *searchOrder {
	o := &searchOrder{folders: map[string]bool{}, homes: map[string]bool{}, languages: map[*spec.Language]bool{}}
	texts := []string{"src lib main", text}
	for _, language := range lang.All() {
		texts = append(texts, string(language.SourceNames))
	}
	for _, f := range from {
		texts = append(texts, f.path, f.text[:min(len(f.text), importBytes)])
		o.homes[path.Dir(f.path)] = true
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			o.folders[dir] = true
		}
		if f.src != nil {
			o.languages[f.language] = true
		}
	}
	o.words = wordSet(strings.ToLower(strings.Join(texts, " ")))
	return o
}

// step returns how much farther an entry is than its folder, and whether it is of any use.
func (o *searchOrder) step(entry workspace.Entry) (float64, bool) {
	name := path.Base(entry.Path)
	switch {
	case o.folders[entry.Path]:
		return -0.1, true
	case entry.Dir && name[0] == '.', entry.Link:
		return 0, false
	case entry.Dir && outputFolders().Has(name):
		return 2, true
	case entry.Dir && o.named(name):
		return 0, true
	case entry.Dir:
		return 1, true
	}
	language := lang.Of(name)
	isWanted := len(o.languages) == 0 || o.languages[language]
	if language == nil || !isWanted {
		return 0, false
	}
	distance := 0.0
	if o.named(strings.TrimSuffix(name, path.Ext(name))) {
		distance -= 2
	}
	if o.homes[path.Dir(entry.Path)] {
		distance -= 0.5
	}
	if lang.IsTest(entry.Path) {
		distance++
	}
	return distance, true
}

func (o *searchOrder) named(name string) bool {
	for word := range words(strings.ToLower(name)) {
		if !o.words[word] {
			return false
		}
	}
	return true
}
