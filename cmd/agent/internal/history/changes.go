package history

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/sandbox/gitindex"
)

// Bounds on a tree, which may have been built to have no end.
const (
	maxFiles = 500_000
	maxDepth = 64
)

// An entry is a name in a tree.
type entry struct {
	id  string
	dir bool
}

// entries returns a tree's folders and regular files, by name.
func (r *Repository) entries(name string) map[string]entry {
	tree, entries := r.read(name), map[string]entry{}
	idBytes := len(tree.id) / 2
	for data := tree.data; tree.kind == "tree"; {
		header, rest, found := bytes.Cut(data, []byte{0})
		if !found || len(rest) < idBytes {
			break
		}
		mode, name, _ := strings.Cut(string(header), " ")
		if mode == "40000" || strings.HasPrefix(mode, "100") {
			entries[name] = entry{hex.EncodeToString(rest[:idBytes]), mode == "40000"}
		}
		data = rest[idBytes:]
	}
	return entries
}

// compare notes the files that differ between two trees, each with its ID in the first.
func (r *Repository) compare(first, second, dir string, differing map[string]string) {
	a, b := r.entries(first), r.entries(second)
	names := maps.Clone(a)
	maps.Copy(names, b)
	for name := range names {
		at := path.Join(dir, name)
		switch {
		case a[name] == b[name], len(differing) > maxFiles, strings.Count(at, "/") > maxDepth:
		case a[name].dir || b[name].dir:
			r.compare(a[name].id, b[name].id, at, differing)
		default:
			differing[at] = a[name].id
		}
	}
}

// Between returns the files of the workspace that differ between two commits.
func (r *Repository) Between(older, newer string) []string {
	differing := map[string]string{}
	r.compare(older+":./", newer+":./", "", differing)
	return slices.Sorted(maps.Keys(differing))
}

// Uncommitted returns the files whose bytes are not those of the last commit. A new
// one counts if git has been told of it, or else if wanted says so.
func (r *Repository) Uncommitted(ctx context.Context, wanted func(path string) bool) (paths []string) {
	committed := map[string]string{}
	r.compare("HEAD:./", "", "", committed)
	index, written := r.index()
	for e, err := range r.ws.Walk(ctx, ".", 0) {
		if err != nil {
			return nil
		}
		id, name := committed[e.Path], filepath.Join(r.ws.Dir(), e.Path)
		delete(committed, e.Path)
		fromTop, _ := filepath.Rel(r.top, name) // both are absolute
		staged, tracked := index[filepath.ToSlash(fromTop)]
		switch {
		case e.Dir || e.Link:
		case id == "" && (tracked || wanted(e.Path)), id != "" && !isUntouched(name, id, staged, written) && !r.hashesTo(e.Path, id):
			paths = append(paths, e.Path)
		}
	}
	for gone := range committed {
		if _, err := os.Lstat(filepath.Join(r.ws.Dir(), gone)); os.IsNotExist(err) {
			paths = append(paths, gone)
		}
	}
	slices.Sort(paths)
	return paths
}

// index returns git's notes on the files, and when it wrote them. They only save time.
func (r *Repository) index() (map[string]gitindex.Entry, time.Time) {
	folder := filepath.Join(r.top, ".git")
	if target, linked := strings.CutPrefix(string(sandbox.ReadSmall(folder, 1<<12)), "gitdir: "); linked {
		folder = sandbox.Absolute(r.top, filepath.FromSlash(strings.TrimSpace(target)))
	}
	name := filepath.Join(folder, "index")
	info, err := os.Stat(name)
	if err != nil {
		return nil, time.Time{}
	}
	return gitindex.Entries(sandbox.ReadSmall(name, 256<<20)), info.ModTime()
}

// isUntouched goes by a file's size and time, as git does. A file that is as new as
// the index may have changed again within the clock's tick.
func isUntouched(name, id string, staged gitindex.Entry, written time.Time) bool {
	info, err := os.Lstat(name)
	return err == nil && staged.ID == id && int64(staged.Size) == info.Size() && staged.Modified.Equal(info.ModTime()) && info.ModTime().Before(written)
}

func (r *Repository) hashesTo(path, id string) bool {
	file, err := r.ws.Read(path)
	if err != nil {
		return true // no patch could change it
	}
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(file.Bytes), file.Bytes)
	return hex.EncodeToString(hash.Sum(nil)) == id
}
