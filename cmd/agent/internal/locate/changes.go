package locate

import (
	"context"
	"iter"
	"slices"
	"time"

	"countersign/cmd/agent/internal/code/history"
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
	for f, places := range p.uncommitted(ctx, files) {
		for _, place := range places {
			for n := range changedLines(place.Line, place.Count) {
				if f.mayHoldCode(n) && f.lines[n].section != nil {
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

// uncommitted returns the places in the files that differ from the last commit. A new file
// differs as a whole. If all the files are new, git tells nothing, and the result is nil.
func (p *project) uncommitted(ctx context.Context, files []*file) map[*file][]diff.Span {
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	repository := history.Open(ctx, p.ws)
	if repository == nil {
		return nil
	}
	defer repository.Close()
	places := map[*file][]diff.Span{}
	anyCommitted := false
	for _, f := range files {
		changed, committed := repository.ChangedLines(history.Commit{}, f.path, f.text)
		places[f] = changed
		anyCommitted = anyCommitted || committed
	}
	if !anyCommitted || ctx.Err() != nil {
		return nil
	}
	return places
}
