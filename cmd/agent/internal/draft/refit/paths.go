package refit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
)

// prefixes are what stands before a file's path in its old and its new name, such as
// "a/" and "b/". Whatever the two names share at their end is the path.
type prefixes struct{ old, new string }

func gitPrefixes() prefixes { return prefixes{"a/", "b/"} }

// findPaths sets the paths of the files in the workspace. It decides for many files
// at once, since a new file has nothing of its own to go by.
func (f *Fitted) findPaths(ctx context.Context, files []FileDiff) error {
	usual := usualPrefixes(files)
	groups := map[prefixes][]*FileDiff{}
	var order []prefixes
	var named []*FileDiff
	for i := range files {
		d := &files[i]
		if d.form == envelopeForm { // An envelope's names have no prefixes.
			continue
		}
		named = append(named, d)
		p := f.stripPrefixes(d, usual)
		if groups[p] == nil {
			order = append(order, p)
		}
		groups[p] = append(groups[p], d)
	}
	for _, p := range order {
		folder, err := f.comparedFolder(ctx, p, groups[p])
		if err != nil {
			return err
		}
		for _, d := range groups[p] {
			d.From, d.To = folder+d.From, folder+d.To
		}
	}
	return f.stripOuterFolder(named)
}

// sharedEnd returns the longest path with which both names end.
func sharedEnd(a, b string) string {
	shared := ""
	for n := 1; n <= min(len(a), len(b)) && a[len(a)-n] == b[len(b)-n]; n++ {
		startsPart := func(name string) bool { return n == len(name) || name[len(name)-n-1] == '/' }
		if startsPart(a) && startsPart(b) {
			shared = a[len(a)-n:]
		}
	}
	return shared
}

// ownPrefixes returns the prefixes that the file's two names show, if they end alike.
func (d FileDiff) ownPrefixes() (p prefixes, ok bool) {
	shared := sharedEnd(d.oldName, d.newName)
	if shared == "" {
		return prefixes{}, false
	}
	return prefixes{strings.TrimSuffix(d.oldName, shared), strings.TrimSuffix(d.newName, shared)}, true
}

// usualPrefixes returns the prefixes of the first edited file, whose names are the surest guide.
func usualPrefixes(files []FileDiff) prefixes {
	for _, d := range files {
		if p, ok := d.ownPrefixes(); ok && d.Action == EditsFile {
			return p
		}
	}
	return prefixes{}
}

// firstFolder returns the first folder of a name with its slash, or "".
func firstFolder(name string) string { return name[:strings.IndexByte(name, '/')+1] }

func withoutFirstFolder(name string) string { return name[len(firstFolder(name)):] }

// stripPrefixes sets a file's paths to its names without their prefixes, and returns the prefixes.
func (f *Fitted) stripPrefixes(d *FileDiff, usual prefixes) prefixes {
	if d.takesNewName() {
		return d.stripComparedFolders(usual)
	}
	name := d.newName
	prefixIn := func(p prefixes) string { return p.new }
	if d.Action == DeletesFile {
		name = d.oldName
		prefixIn = func(p prefixes) string { return p.old }
	}
	own, hasOwn := d.ownPrefixes()
	// Both names of a new or a deleted file may be from one side, as in "git diff --no-index".
	hasUsual := len(prefixIn(usual)) > len(prefixIn(own)) && strings.HasPrefix(name, prefixIn(usual))
	var found prefixes
	switch {
	case d.Action != EditsFile && hasUsual:
		found = usual
	case hasOwn:
		found = own
	case d.Action == EditsFile:
		d.setPath(f.existingName(*d))
		return gitPrefixes()
	case strings.HasPrefix(name, prefixIn(gitPrefixes())):
		found = gitPrefixes()
	}
	d.setPath(name[len(prefixIn(found)):])
	return found
}

func (d *FileDiff) setPath(path string) { d.From, d.To = path, path }

// stripComparedFolders is stripPrefixes for a rename or a copy. Git writes their paths
// without "a/" and "b/", but with the two folders that were compared, if there were any.
func (d *FileDiff) stripComparedFolders(usual prefixes) prefixes {
	from, inOld := strings.CutPrefix(d.From, withoutFirstFolder(usual.old))
	to, inNew := strings.CutPrefix(d.To, withoutFirstFolder(usual.new))
	namesHaveUsual := strings.HasPrefix(d.oldName, usual.old) && strings.HasPrefix(d.newName, usual.new)
	pathsHaveFolders := inOld && inNew
	hasUsual := usual.old != "" && namesHaveUsual
	if !hasUsual || !pathsHaveFolders {
		return gitPrefixes()
	}
	d.From, d.To = from, to
	return usual
}

// existingName chooses the name that is in the workspace, where the two names differ. That
// happens in the diff of a file and its backup.
func (f *Fitted) existingName(d FileDiff) string {
	oldName, newName := strings.TrimPrefix(d.oldName, "a/"), strings.TrimPrefix(d.newName, "b/")
	names := []string{newName, oldName}
	if d.form == gitForm || strings.HasPrefix(newName, oldName) {
		slices.Reverse(names)
	}
	for _, name := range append(names, withoutFirstFolder(names[0]), withoutFirstFolder(names[1])) {
		if f.has(name) {
			return name
		}
	}
	return names[0]
}

// comparedFolder returns the folder of the workspace in which the files' paths start.
// That is its top, unless one of the prefixes is a folder in it, as after "diff -r src copy".
func (f *Fitted) comparedFolder(ctx context.Context, p prefixes, files []*FileDiff) (string, error) {
	folders := []string{withoutFirstFolder(p.new), withoutFirstFolder(p.old)}
	if files[0].form == plainForm && p != gitPrefixes() {
		folders = append([]string{p.new, p.old}, folders...)
	}
	inEach := func(folder string, holds func(draft.File, *FileDiff) bool) bool {
		return !slices.ContainsFunc(files, func(d *FileDiff) bool {
			if !d.hasSource() {
				return false
			}
			file, err := f.Open(f.ws, folder+d.From)
			return err != nil || !holds(file, d)
		})
	}
	exists := func(file draft.File, _ *FileDiff) bool { return f.exists(file) }
	fits := func(file draft.File, d *FileDiff) bool {
		_, err := fitBytes(ctx, file, d.Hunks)
		return err == nil
	}
	i := slices.IndexFunc(folders, func(folder string) bool { return f.hasFolder(folder) && inEach(folder, exists) })
	switch {
	case i < 0:
		return "", nil
	case !inEach("", exists), !inEach("", fits):
		return folders[i], nil
	case !inEach(folders[i], fits):
		return "", nil
	}
	return "", advice.With(fmt.Errorf("the patch may mean %s or %s", files[0].To, folders[i]+files[0].To),
		"spell its names as git does: a/ or b/, and then the path from the top of the workspace")
}

// has reports whether a name leads to a file, with the draft so far in place.
func (f *Fitted) has(name string) bool {
	file, err := f.Open(f.ws, name)
	return err == nil && f.exists(file)
}

// hasFolder reports whether a name leads to a folder below the top of the workspace.
func (f *Fitted) hasFolder(name string) bool {
	actual, err := f.ws.Resolve(name)
	if err != nil || actual == "." {
		return false
	}
	info, err := os.Stat(filepath.Join(f.ws.Dir(), actual))
	return err == nil && info.IsDir()
}

// stripOuterFolder makes paths that start above the workspace start at its top.
func (f *Fitted) stripOuterFolder(files []*FileDiff) error {
	outer := f.outerFolder(files)
	for _, d := range files {
		for _, name := range []*string{&d.From, &d.To} {
			inner, isInside := strings.CutPrefix(*name, outer)
			if !isInside {
				return advice.With(fmt.Errorf("%s is outside the workspace, which the patch calls %s", *name, outer),
					"take that file out of the patch, or name the folder above with -C")
			}
			*name = inner
		}
	}
	return nil
}

// outerFolder returns what the paths call the workspace's own folder, or "".
func (f *Fitted) outerFolder(files []*FileDiff) string {
	inRepository, hasRepository := folderInRepository(f.ws.Dir())
	made := map[string]bool{}
	startInWorkspace := false
	for _, d := range files {
		isOnDisk := d.hasSource() && !made[d.From]
		made[d.To] = true
		if !isOnDisk {
			continue
		}
		outer := inRepository
		if !hasRepository {
			outer = spelledFolder(f.ws.Dir(), d.From)
		}
		// If no prefix came off a plain header, its first folder may still be one.
		if d.form == plainForm && d.oldName == d.From {
			outer = cmp.Or(spelledFolder(f.ws.Dir(), d.From), firstFolder(d.From))
		}
		inner := strings.TrimPrefix(d.From, outer)
		existsWithoutOuter := inner != d.From && f.has(inner)
		existsAsNamed := f.has(d.From)
		if existsWithoutOuter && !existsAsNamed {
			return outer
		}
		if existsAsNamed && !existsWithoutOuter {
			startInWorkspace = true
		}
	}
	// Where the files do not tell, git's own paths start at the top of the repository.
	startsAtTop := func(d *FileDiff) bool { return d.form == gitForm && strings.HasPrefix(d.To, inRepository) }
	if !startInWorkspace && slices.ContainsFunc(files, startsAtTop) {
		return inRepository
	}
	return ""
}

// folderInRepository returns the path of dir from the top of its repository, with a
// last slash. It is "" for the top itself.
func folderInRepository(dir string) (folder string, found bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return folder, true
		}
		if filepath.Dir(dir) == dir {
			return "", false
		}
		folder = path.Join(filepath.Base(dir), folder) + "/"
	}
}

// spelledFolder returns the longest run of folders that starts name and ends dir, or "".
func spelledFolder(dir, name string) (folder string) {
	own := "/" + filepath.ToSlash(dir) + "/"
	for i, c := range name[:min(len(name), len(own))] {
		endsFolder := c == '/' && i > 0
		if endsFolder && strings.HasSuffix(own, "/"+name[:i+1]) {
			folder = name[:i+1]
		}
	}
	return folder
}
