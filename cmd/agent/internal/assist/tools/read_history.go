package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/code/history"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

const maxLog = 15 // commits

func (b *Toolbox) readHistory() tool {
	return tool{
		name: "read_history", label: "history",
		description: "Show what has changed: the uncommitted diff and the last commits, or the diff of one commit.",
		params: []param{
			{name: "relative_path", kind: text, optional: true, description: "only this file or folder"},
			{name: "commit", kind: text, optional: true, description: "an ID from the list, or HEAD"},
		},
		returns: []param{{name: "commit", kind: text}, {name: "commits", kind: list}, {name: "uncommitted", kind: list}, {name: "diff", kind: text}},
		run:     b.showHistory,
	}
}

func (b *Toolbox) showHistory(ctx context.Context, a args) (result, error) {
	under, err := b.Workspace.Resolve(cmp.Or(a.text("relative_path"), "."))
	if err != nil {
		return result{}, err
	}
	repository := history.Open(ctx, b.Workspace)
	if repository == nil {
		return result{}, advice.With(errors.New("the history cannot be read, since git is not installed"), "answer from the files as they are")
	}
	defer repository.Close()
	view := history.View{Repository: repository, Under: under}
	room := b.Limit * 3 / 4
	if name := strings.TrimSpace(a.text("commit")); name != "" {
		entry, diff, err := view.Diff(name, room)
		if err != nil {
			return result{}, advice.With(err, "leave out commit to get the list")
		}
		return result{"commit " + entry.Short(), withDiff(fields{"commit": logLine(entry)}, diff, room, view.Gaps())}, ctx.Err()
	}
	commits := []string{}
	for _, entry := range view.Log(maxLog) {
		commits = append(commits, logLine(entry))
	}
	files, diff := view.Changes(maxEntries+1, room)
	summary := cmp.Or(phrase.List(files), "nothing")
	notes := view.Gaps()
	if len(files) > maxEntries {
		files = files[:maxEntries]
		summary = fmt.Sprintf("over %d files", maxEntries)
		notes = append(notes, summary+" are uncommitted, and the rest are not listed")
	}
	line := fmt.Sprintf("%d commits; uncommitted: %s", len(commits), summary)
	return result{line, withDiff(fields{"commits": commits, "uncommitted": append([]string{}, files...)}, diff, room, notes)}, ctx.Err()
}

func logLine(e history.Entry) string {
	return fmt.Sprintf("%s %s (%s)", e.Short(), safetext.Cut(e.Subject, 100), safetext.Cut(phrase.List(e.Files), 150))
}

func withDiff(f fields, diff string, room int, notes []string) fields {
	cut := safetext.Cut(diff, room)
	f["diff"] = cut
	if cut != diff {
		notes = append(notes, fmt.Sprintf("the diff is cut at %d characters; name one file with relative_path", room))
	}
	if notes != nil {
		f["note"] = strings.Join(notes, ". ")
	}
	return f
}
