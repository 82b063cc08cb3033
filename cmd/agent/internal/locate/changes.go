package locate

import (
	"context"
	"iter"
	"slices"
	"time"

	"countersign/cmd/agent/internal/history"
	"countersign/internal/diff"
)

const (
	maxComparedFiles = 20
	gitTime          = 2 * time.Second
)

// markChanges marks the lines of the likeliest files that differ from the last commit.
func (p *project) markChanges(ctx context.Context, ranked []*section) {
	var files []*file
	for _, sec := range ranked {
		if len(files) < maxComparedFiles && !slices.Contains(files, sec.file) {
			files = append(files, sec.file)
		}
	}
	for f, before := range p.committed(ctx, files) {
		for _, change := range diff.Lines(before, f.text) {
			for n := range changedLines(change.New.Line, change.New.Count) {
				if f.has(n) && f.lines[n].section != nil && (f.lines[n].hasCode() || f.src == nil) {
					f.lines[n].clues[changed] = 1
					f.lines[n].section.clues[sectionChanged] = 1
					f.lines[n].section.implicated = true
				}
			}
		}
	}
}

// changedLines yields the lines of a hunk. If it only removed some, it blames those
// on either side.
func changedLines(first, count int) iter.Seq[int] {
	if count == 0 {
		first, count = first-1, 2
	}
	return func(yield func(int) bool) {
		for n := first; n < first+count && yield(n); {
			n++
		}
	}
}

// committed returns the files' texts at HEAD, if any of them is there. One that is
// not has the empty text.
func (p *project) committed(ctx context.Context, files []*file) map[*file]string {
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	repository := history.Open(ctx, p.ws)
	if repository == nil {
		return nil
	}
	defer repository.Close()
	texts, inHead := map[*file]string{}, false
	for _, f := range files {
		if text, exists, isText := repository.Text("HEAD", f.path); isText || !exists {
			texts[f], inHead = text, inHead || exists
		}
	}
	if !inHead || ctx.Err() != nil {
		return nil
	}
	return texts
}
