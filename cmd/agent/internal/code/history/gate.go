package history

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"countersign/internal/diff"
	"countersign/internal/pathkind"
	"countersign/workspace"
)

// The text of a commit or of an old file leaves the package only through this file,
// which takes out what is hidden.

// Mark replaces a line that holds text from a hidden file.
const Mark = "[this line is withheld: it holds hidden text]"

// A version is a file at one time. The zero version is a file that is not there.
type version struct {
	text   string
	exists bool
	// withheld is set if none of the text may be shown.
	withheld bool
}

// mayRead reports whether a path is one that the workspace shows today.
func (r *Repository) mayRead(path string) bool {
	may, known := r.readable[path]
	if !known {
		_, err := r.ws.Resolve(path)
		may = !r.ws.Hidden(path) && !errors.Is(err, workspace.ErrRefused)
		r.readable[path] = may
	}
	return may
}

// isHiddenFile reports whether one of these blobs is a version of a hidden file, under
// any name. If the hidden files could not all be read, every blob counts as one.
func (r *Repository) isHiddenFile(ids ...string) bool {
	s := r.secrets()
	return s.incomplete || slices.ContainsFunc(ids, func(id string) bool { return s.blobs[id] })
}

// stored returns a version as git has it. Its lines have yet to be masked.
func (r *Repository) stored(path string, n node) version {
	if n.kind == absent {
		return version{}
	}
	var o object
	if n.kind == file {
		o = n.store.read(n.id)
	}
	if o.id == "" {
		r.noteUnreadable(path, n)
	}
	if o.kind != "blob" || o.data == nil {
		return version{exists: true, withheld: true}
	}
	return versionOf(o.data)
}

// today returns a file as it is on the disk, and the IDs of its bytes.
func (r *Repository) today(path string) (_ version, ids []string) {
	onDisk, err := r.ws.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	} else if err != nil {
		return version{exists: true, withheld: true}, nil
	}
	return versionOf(onDisk.Bytes), blobIDs(onDisk.Bytes)
}

// versionOf withholds what is not text, and a private key under any name.
func versionOf(data []byte) version {
	text, err := workspace.Decode(data)
	if err != nil || pathkind.IsPrivateKey(data) {
		return version{exists: true, withheld: true}
	}
	return version{text: text.String(), exists: true}
}

func (r *Repository) subjectOf(c commit) string {
	if s := r.secrets(); s.incomplete || s.isIn(c.subject, newVisibleText("")) {
		return Mark
	}
	return c.subject
}

// Text returns a file's clean text at a commit, to be put back in place of today's. It
// reports whether the file is there, and whether it may be shown at all.
//
// A line that holds hidden text is replaced by today's line that sets the same name, or
// else by Mark.
func (r *Repository) Text(c Commit, path, today string) (text string, exists, mayShow bool) {
	n := r.lookUp(c.age, path)
	old := r.stored(path, n)
	if old.withheld || !r.mayRead(path) {
		return "", old.exists, false
	}
	if old.text == today {
		return today, old.exists, true
	}
	if _, ids := r.today(path); r.isHiddenFile(append(ids, n.id)...) {
		r.noteGap("%s is or was a copy of a hidden file", path)
		return "", old.exists, false
	}
	visible := newVisibleText(today)
	return r.secrets().mask(old.text, visible, func(line string) string {
		if visible.hasLine(line) {
			return line
		}
		r.noteGap("%s had a line that holds hidden text", path)
		return visible.lineThatSets(line)
	}), old.exists, true
}

// writeDiff shows how a file changed from one version to another.
func (r *Repository) writeDiff(out *strings.Builder, path string, before, after version) {
	today, _ := r.today(path)
	visible := newVisibleText(today.text)
	mask := func(v version) string {
		return r.secrets().mask(v.text, visible, func(string) string { return Mark })
	}
	was := mask(before)
	is := mask(after)
	onlyMarksChanged := was == is && before.text != after.text
	isWithheld := before.withheld || after.withheld
	if isWithheld || onlyMarksChanged {
		out.WriteString(path + " changed, and cannot be shown\n")
		return
	}
	diff.WriteNames(out, path, before.exists, after.exists)
	diff.WriteHunks(out, was, is)
}

// ChangedLines returns the places in today's text of a file that differ from a commit's.
// The zero Commit is the last one. It reports whether the file is in that commit.
// It returns no old text, and so does not need the slow search for hidden text.
func (r *Repository) ChangedLines(c Commit, path, today string) (places []diff.Span, exists bool) {
	old := r.stored(path, r.lookUp(c.age, path))
	if old.withheld || r.tracked()[path].unwatched {
		return nil, old.exists
	}
	for _, changed := range diff.Lines(old.text, today) {
		places = append(places, changed.New)
	}
	return places, old.exists
}
