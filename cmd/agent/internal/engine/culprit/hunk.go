package culprit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/history"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/internal/diff"
	"countersign/proposal"
)

// filesAtOnce is how many files one run puts back. Where more have changed, each
// group of that many gets a run.
const filesAtOnce = 1000

// A hunk is one difference between an older text of a file and today's.
type hunk struct {
	diff.Change
	file      *draft.File // as it is today
	older     string
	added     bool // it is the whole of a new file
	suspicion float64
}

func (h *hunk) oldText() string { return h.older[h.Old.Start:h.Old.End] }

// pathsSince returns the files that differ between a commit and today: those with a
// suspect first, then other code, then the rest.
func (f *finder) pathsSince(ctx context.Context, age int) []string {
	paths := slices.Concat(f.changed, f.repository.Since(f.commits[age]))
	slices.Sort(paths)
	var suspected, code, rest []string
	for _, path := range slices.Compact(paths) {
		switch {
		case ctx.Err() != nil, !f.Editable(path):
		case slices.ContainsFunc(f.Suspects, func(s locate.Excerpt) bool { return s.Path == path }):
			suspected = append(suspected, path)
		case lang.Of(path) != nil:
			code = append(code, path)
		default:
			rest = append(rest, path)
		}
	}
	return slices.Concat(suspected, code, rest)
}

// hunksSince returns the hunks of some files between a commit and today: the likeliest file
// first, and its likeliest hunk. Hunks of one file often need each other, so they stay together.
func (f *finder) hunksSince(ctx context.Context, age int, paths []string) []*hunk {
	var files [][]*hunk
	for _, path := range paths {
		if ctx.Err() != nil {
			return nil
		}
		if hunks := f.hunksOf(f.commits[age], path); hunks != nil {
			slices.SortStableFunc(hunks, likelierFirst)
			files = append(files, hunks)
		}
	}
	slices.SortStableFunc(files, func(a, b []*hunk) int { return likelierFirst(a[0], b[0]) })
	return slices.Concat(files...)
}

func likelierFirst(a, b *hunk) int { return cmp.Compare(b.suspicion, a.suspicion) }

// hunksOf returns the hunks of one file since a commit. There are none for a file that is hidden or is not text, today or then.
// A hunk that would put hidden text back is left out.
func (f *finder) hunksOf(commit history.Commit, path string) (hunks []*hunk) {
	today, err := f.Base.Open(f.Workspace, path)
	if err != nil || today.Path != path {
		return nil
	}
	older, existed, mayShow := f.repository.Text(commit, path, today.NewText)
	if !mayShow {
		return nil
	}
	changes := diff.Lines(older, today.NewText)
	if changes == nil && existed == (today.Action == proposal.ActionCreate) { // an empty file came or went
		changes = []diff.Change{{Old: diff.Span{Line: 1}, New: diff.Span{Line: 1}}}
	}
	oldTests, newTests := innerTests(path, older), innerTests(path, today.NewText)
	lines := slices.DeleteFunc(slices.Clone(f.Lines), func(l locate.Line) bool { return l.File.Path != path })
	for _, c := range changes {
		touchesTest := touches(oldTests, c.Old) || touches(newTests, c.New)
		changesTest := existed && touchesTest
		if changesTest || strings.Contains(older[c.Old.Start:c.Old.End], history.Mark) {
			continue
		}
		hunks = append(hunks, &hunk{Change: c, file: &today, older: older, added: !existed, suspicion: f.suspicionOf(path, c.New, lines)})
	}
	return hunks
}

// suspicionOf scores a hunk by how suspect its function is, and its own lines.
func (f *finder) suspicionOf(path string, at diff.Span, lines []locate.Line) float64 {
	first, last := at.Line, at.Line+at.Count-1
	if at.Count == 0 {
		// A deletion has no lines, so the lines on either side stand for it.
		first, last = at.Line-1, at.Line
	}
	var share, own float64
	for _, suspect := range f.Suspects {
		overlaps := suspect.Line <= last && first <= suspect.EndLine
		if suspect.Path == path && overlaps {
			share += suspect.Share
		}
	}
	for _, l := range lines {
		if first <= l.Line && l.Line <= last {
			own = max(own, l.Score)
		}
	}
	return share/4 + own
}

// innerTests returns where a source file has tests of its own.
func innerTests(path, text string) []syntax.Range {
	if language := lang.Of(path); language != nil && language.InnerTests != nil {
		return language.InnerTests(lang.Parse(path, text))
	}
	return nil
}

func touches(ranges []syntax.Range, lines diff.Span) bool {
	return slices.ContainsFunc(ranges, func(r syntax.Range) bool { return lines.Start < r.End && r.Start < lines.End })
}

// undo returns the base draft with the hunks taken back.
func (f *finder) undo(hunks []*hunk) draft.Draft {
	patch := f.Base
	byFile := map[*draft.File][]*hunk{}
	for _, h := range hunks {
		byFile[h.file] = append(byFile[h.file], h)
	}
	for file, own := range byFile {
		if own[0].added {
			patch = patch.Delete(*file)
			continue
		}
		slices.SortFunc(own, func(a, b *hunk) int { return a.New.Start - b.New.Start })
		var text strings.Builder
		next := 0
		for _, h := range own {
			text.WriteString(file.NewText[next:h.New.Start] + h.oldText())
			next = h.New.End
		}
		// Old text that today's encoding cannot hold stays as it is today.
		patch, _ = patch.Rewrite(*file, text.String()+file.NewText[next:])
	}
	return patch
}

// commitOf returns the commit since which a hunk's lines are as they are today.
func (f *finder) commitOf(h *hunk, age int) (commit history.Commit) {
	for _, c := range f.commits[:age] {
		changed, _ := f.repository.ChangedLines(c, h.file.Path, h.file.NewText)
		overlaps := func(place diff.Span) bool {
			if h.New.Count == 0 || place.Count == 0 {
				return place.Start <= h.New.End && h.New.Start <= place.End
			}
			return place.Start < h.New.End && h.New.Start < place.End
		}
		if slices.ContainsFunc(changed, overlaps) {
			break
		}
		commit = c
	}
	return commit
}
