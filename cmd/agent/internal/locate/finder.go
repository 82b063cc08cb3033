package locate

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
	"countersign/internal/pathkind"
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
	ws     *workspace.Workspace
	listed map[string][]workspace.Entry
	texts  map[string]string
}

// A lead is a file or folder, and how far it is from where the clues point.
type lead struct {
	path     string
	distance float64
}

func nearer(a, b lead) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), strings.Compare(a.path, b.path))
}

// find returns the files likeliest to define the names that are used in from.
// It prefers a file that mentions names which few others do.
func (d *finder) find(ctx context.Context, names map[string]bool, from []*file) []string {
	leads := d.nearby(ctx, from, strings.Join(slices.Collect(maps.Keys(names)), " "))
	mentions := map[string][]int{}
	for i, scanned := 0, 0; i < len(leads) && scanned < maxScannedBytes && ctx.Err() == nil; i++ {
		text := d.text(leads[i].path)
		scanned += len(text)
		for word := range words(text) {
			if !names[word] {
				continue
			}
			if seen := mentions[word]; len(seen) == 0 || seen[len(seen)-1] != i {
				mentions[word] = append(seen, i)
			}
		}
	}
	rarest := make([]float64, len(leads))
	for _, seen := range mentions {
		for _, i := range seen {
			rarest[i] = max(rarest[i], 1/float64(len(seen)))
		}
	}
	var found []lead
	for i, l := range leads {
		if rarest[i] > 0 {
			found = append(found, lead{l.path, l.distance - 4*rarest[i]})
		}
	}
	slices.SortFunc(found, nearer)
	var paths []string
	for _, l := range found[:min(len(found), maxFound)] {
		paths = append(paths, l.path)
	}
	return paths
}

func (d *finder) text(path string) string {
	text, known := d.texts[path]
	if !known {
		_, text, _ = readText(d.ws, path)
		d.texts[path] = text
	}
	return text
}

// nearby returns source files, the nearest first. It goes first into the folders
// that hold the files in from, or that those files or the text name.
func (d *finder) nearby(ctx context.Context, from []*file, text string) []lead {
	b := newBearings(from, text)
	queue := []lead{{path: "."}}
	var files []lead
	for folders, entries := 0, 0; len(queue) > 0 && folders < maxFolders && entries < maxEntries; folders++ {
		dir := slices.MinFunc(queue, nearer)
		queue = slices.DeleteFunc(queue, func(l lead) bool { return l == dir })
		for _, entry := range d.list(ctx, dir.path) {
			entries++
			if distance, ok := b.step(entry); ok && entry.Dir {
				queue = append(queue, lead{entry.Path, dir.distance + distance})
			} else if ok {
				files = append(files, lead{entry.Path, dir.distance + distance})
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
		d.listed[dir] = entries
	}
	return entries
}

// bearings say where to look.
type bearings struct {
	words     map[string]bool // in lower case
	folders   map[string]bool // that hold a file in use, at any depth
	homes     map[string]bool // that hold one directly
	languages map[syntax.Language]bool
	byExt     map[string]syntax.Language
}

func newBearings(from []*file, text string) *bearings {
	b := &bearings{
		folders: map[string]bool{}, homes: map[string]bool{},
		languages: map[syntax.Language]bool{}, byExt: map[string]syntax.Language{},
	}
	texts := []string{"src lib main java pkg internal index mod __init__", text}
	for _, f := range from {
		texts = append(texts, f.path, f.text[:min(len(f.text), importBytes)])
		b.homes[path.Dir(f.path)] = true
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			b.folders[dir] = true
		}
		if f.src != nil {
			b.languages[f.src.Language] = true
		}
	}
	b.words = wordSet(strings.ToLower(strings.Join(texts, " ")))
	return b
}

// step returns how much farther an entry is than its folder, and whether it is of any use.
func (b *bearings) step(entry workspace.Entry) (float64, bool) {
	name := path.Base(entry.Path)
	switch {
	case b.folders[entry.Path]:
		return -0.1, true
	case entry.Dir && name[0] == '.', entry.Link:
		return 0, false
	case entry.Dir && slices.Contains([]string{"vendor", "target", "build", "dist"}, name):
		return 2, true
	case entry.Dir && b.named(name):
		return 0, true
	case entry.Dir:
		return 1, true
	}
	ext := path.Ext(name)
	if language := b.language(ext); language == "" || len(b.languages) > 0 && !b.languages[language] {
		return 0, false
	}
	distance := 0.0
	if b.named(strings.TrimSuffix(name, ext)) {
		distance -= 2
	}
	if b.homes[path.Dir(entry.Path)] {
		distance -= 0.5
	}
	if pathkind.IsTest(entry.Path) {
		distance++
	}
	return distance, true
}

func (b *bearings) named(name string) bool {
	for word := range words(strings.ToLower(name)) {
		if !b.words[word] {
			return false
		}
	}
	return true
}

func (b *bearings) language(ext string) syntax.Language {
	language, known := b.byExt[ext]
	if !known {
		if empty := syntax.Parse(ext, ""); empty != nil {
			language = empty.Language
		}
		b.byExt[ext] = language
	}
	return language
}
