package history

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Bounds on one comparison, since a tree may have been built to have no end.
const (
	maxNodes = 1_000_000
	maxDepth = 64
)

type kind uint8

const (
	absent kind = iota // a symbolic link counts as absent too
	file
	folder
	submodule
)

// A node is what a commit has at one path.
type node struct {
	kind  kind
	id    string
	store *store // has the object; for a submodule, it is the outer repository's
}

// A change is a path that differs between two versions. It is a file, or else a folder
// or submodule that cannot be read.
type change struct {
	path          string
	before, after node
}

func (c change) isOfFile() bool { return c.before.kind == file || c.after.kind == file }

func (c change) turns(from, to kind) bool { return c.before.kind == from && c.after.kind == to }

// treeOf returns the workspace's folder in a commit. There is none before the oldest.
func (r *Repository) treeOf(age int) node {
	tree, known := r.trees[age]
	if !known && age < len(r.commits()) {
		tree = r.workspaceIn(r.commits()[age])
		r.trees[age] = tree
	}
	return tree
}

func (r *Repository) workspaceIn(c commit) node {
	whole := node{folder, c.tree, r.objects}
	if r.top == r.ws.Dir() {
		return whole
	}
	if o := r.objects.read(c.id + ":./"); o.kind == "tree" {
		return node{folder, o.id, r.objects}
	}
	if r.objects.read(c.tree).id == "" {
		return whole // so that it counts as unreadable, and not as empty
	}
	return node{}
}

// An entry is a name in a tree, with its ID as git stores it.
type entry struct {
	name, rawID string
	kind        kind
}

func (e entry) in(s *store) node {
	if e.kind == absent {
		return node{}
	}
	return node{e.kind, hex.EncodeToString([]byte(e.rawID)), s}
}

// compareEntries is git's order, in which a folder's name ends with a slash.
func compareEntries(a, b entry) int {
	key := func(e entry) string {
		if e.kind == folder {
			return e.name + "/"
		}
		return e.name
	}
	return strings.Compare(key(a), key(b))
}

// entries returns what the folder or submodule at a path holds, and the store that has it.
func (r *Repository) entries(n node, at string) (entries []entry, s *store, readable bool) {
	s = n.store
	id := n.id
	switch n.kind {
	case absent, file:
		return nil, nil, true
	case submodule:
		s = r.submodule(at)
		if s == nil {
			return nil, nil, false
		}
		c, _ := s.commit(id) // a missing one has no tree
		id = c.tree
	}
	tree := s.read(id)
	if tree.kind != "tree" || tree.data == nil {
		return nil, nil, false
	}
	idBytes := len(tree.id) / 2
	for data := string(tree.data); ; {
		header, rest, found := strings.Cut(data, "\x00")
		if !found || len(rest) < idBytes {
			return entries, s, true
		}
		mode, name, _ := strings.Cut(header, " ")
		if k := kindOf(mode); k != absent {
			entries = append(entries, entry{name, rest[:idBytes], k})
		}
		data = rest[idBytes:]
	}
}

func kindOf(mode string) kind {
	switch {
	case mode == "40000":
		return folder
	case mode == "160000":
		return submodule
	case strings.HasPrefix(mode, "100"):
		return file
	}
	return absent
}

// submodule returns the store of the one at a path, or nil if it is not checked out there.
func (r *Repository) submodule(at string) *store {
	s, known := r.submodules[at]
	if known {
		return s
	}
	dir := filepath.Join(r.ws.Dir(), at)
	resolved, _ := r.ws.Resolve(at) // a path that is refused does not come back as at
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && resolved == at {
		s = &store{git: r.git, dir: dir}
	}
	r.submodules[at] = s
	return s
}

// lookUp returns what a commit has at a path. If a folder on the way cannot be read,
// it returns that folder.
func (r *Repository) lookUp(age int, name string) node {
	n := r.treeOf(age)
	at := "."
	for part := range strings.SplitSeq(name, "/") {
		children := r.childrenOf(n, at)
		if children == nil {
			return n
		}
		n = children[part]
		at = path.Join(at, part)
	}
	if n.kind != file {
		return node{}
	}
	return n
}

// childrenOf remembers its answer, so that many look-ups in one folder read it once.
// It returns nil if the folder cannot be read.
func (r *Repository) childrenOf(n node, at string) map[string]node {
	children, known := r.folders[n]
	if known {
		return children
	}
	if entries, s, readable := r.entries(n, at); readable {
		children = make(map[string]node, len(entries))
		for _, e := range entries {
			children[e.name] = e.in(s)
		}
	}
	r.folders[n] = children
	return children
}

// changesOf returns what the commit of that age changed.
func (r *Repository) changesOf(age int) []change {
	changes, known := r.changes[age]
	if !known {
		changes = r.compare(r.treeOf(age+1), r.treeOf(age))
		r.changes[age] = changes
	}
	return changes
}

// compare returns what differs between two versions of the workspace, in git's order.
func (r *Repository) compare(before, after node) []change {
	c := comparison{Repository: r}
	c.add(change{".", before, after})
	return c.found
}

type comparison struct {
	*Repository
	found []change
	nodes int
}

func (c *comparison) add(at change) {
	c.nodes++
	if c.nodes > maxNodes || strings.Count(at.path, "/") > maxDepth {
		c.tooLarge = true
	}
	switch {
	case c.tooLarge, c.stopped(), at.before == at.after:
	case at.turns(file, submodule), at.turns(submodule, file):
		c.add(change{at.path, at.before, node{}})
		c.add(change{at.path, node{}, at.after})
	case at.isOfFile():
		c.found = append(c.found, at)
	default:
		c.addFolder(at)
	}
}

// addFolder goes through both versions of a folder side by side.
func (c *comparison) addFolder(at change) {
	before, beforeStore, beforeReadable := c.entries(at.before, at.path)
	after, afterStore, afterReadable := c.entries(at.after, at.path)
	if !beforeReadable || !afterReadable {
		c.found = append(c.found, at)
		return
	}
	for len(before)+len(after) > 0 {
		var was, is entry
		switch {
		case len(before) == 0, len(after) > 0 && compareEntries(before[0], after[0]) > 0:
			is, after = after[0], after[1:]
		case len(after) == 0, compareEntries(before[0], after[0]) < 0:
			was, before = before[0], before[1:]
		default:
			was, before = before[0], before[1:]
			is, after = after[0], after[1:]
		}
		if was != is {
			c.add(change{path.Join(at.path, cmp.Or(was.name, is.name)), was.in(beforeStore), is.in(afterStore)})
		}
	}
}

// blobIDs returns the IDs that git would give to these bytes, by either of its hashes.
func blobIDs(data []byte) []string {
	var ids []string
	for _, h := range []hash.Hash{sha1.New(), sha256.New()} {
		fmt.Fprintf(h, "blob %d\x00", len(data))
		h.Write(data)
		ids = append(ids, hex.EncodeToString(h.Sum(nil)))
	}
	return ids
}
