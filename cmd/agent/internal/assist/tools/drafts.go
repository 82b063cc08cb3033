package tools

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/safetext"
	"countersign/proposal"
	"countersign/workspace"
)

// inDraft lets a tool see the caller's latest draft in place of the files on disk.
var inDraft = param{name: "draft", kind: boolean, optional: true, forDrafts: true, description: "see your latest patch in the files"}

// view returns the draft that a call is to see, which is empty unless it asks for one.
func (b *Toolbox) view(a args) (draft.Draft, error) {
	if !a.flag(inDraft.name) {
		return draft.Draft{}, nil
	}
	latest, err := b.Proposer.LatestDraft()
	if err == nil && latest.Files() == nil {
		err = advice.With(errors.New("you have no pending draft"), "leave out draft, or make one with propose_patch")
	}
	return latest, err
}

func fileIn(patch draft.Draft, name string) (_ draft.File, isChanged bool) {
	i := slices.IndexFunc(patch.Files(), func(f draft.File) bool { return f.Path == name })
	if i < 0 {
		return draft.File{}, false
	}
	return patch.Files()[i], true
}

// isInUnseenDraft reports whether a call reads from disk a file that its caller's draft changes.
func (b *Toolbox) isInUnseenDraft(a args, name string) bool {
	if b.forEngine || a.flag(inDraft.name) {
		return false
	}
	latest, _ := b.Proposer.LatestDraft() // one that no longer fits changes nothing
	_, isChanged := fileIn(latest, name)
	return isChanged
}

// linesOf yields a draft's file as Workspace.Lines yields one on disk.
func linesOf(f draft.File, first int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if f.Action == proposal.ActionDelete {
			yield("", fmt.Errorf("your draft deletes %s", f.Path))
			return
		}
		lines := slices.Collect(strings.Lines(f.NewText))
		for _, line := range lines[min(first-1, len(lines)):] {
			if !yield(strings.TrimSuffix(line, "\n"), nil) {
				return
			}
		}
	}
}

func isUnder(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func touches(patch draft.Draft, dir string) bool {
	return slices.ContainsFunc(patch.Files(), func(f draft.File) bool { return isUnder(dir, f.Path) })
}

// newEntries returns the files that a draft creates under dir, with their folders, down to a depth.
func newEntries(patch draft.Draft, dir string, depth int) (entries []workspace.Entry) {
	for _, f := range patch.Files() {
		if f.Action != proposal.ActionCreate {
			continue
		}
		for name := f.Path; name != dir && isUnder(dir, name); name = path.Dir(name) {
			if level := 1 + strings.Count(strings.TrimPrefix(name, dir+"/"), "/"); depth == 0 || level <= depth {
				entries = append(entries, workspace.Entry{Path: name, Dir: name != f.Path})
			}
		}
	}
	return entries
}

// inWalkOrder puts each folder just before its content.
func inWalkOrder(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

// withDraftMatches replaces the matches in a draft's files by those in their new texts.
func withDraftMatches(matches []workspace.Match, patch draft.Draft, q workspace.Query) []workspace.Match {
	const longestLine = 300
	pattern, err := regexp.Compile(q.Pattern)
	if err != nil {
		pattern = regexp.MustCompile(regexp.QuoteMeta(q.Pattern))
	}
	for _, f := range patch.Files() {
		matches = slices.DeleteFunc(matches, func(m workspace.Match) bool { return m.Path == f.Path })
		isChosen := q.Glob == "" || globMatches(strings.TrimPrefix(q.Glob, "./"), q.Dir, f.Path)
		if !isChosen || !isUnder(q.Dir, f.Path) {
			continue
		}
		for i, line := range slices.Collect(strings.Lines(f.NewText)) {
			if line = strings.TrimSuffix(line, "\n"); pattern.MatchString(line) {
				matches = append(matches, workspace.Match{Path: f.Path, Line: i + 1, Text: safetext.Cut(line, longestLine)})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b workspace.Match) int { return inWalkOrder(a.Path, b.Path) })
	return matches
}
