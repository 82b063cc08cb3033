package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/safetext"
)

func (b *Toolbox) readFile() tool {
	return tool{
		name: "read_file", label: "read",
		description: "Read a file of the project.",
		params: []param{
			{name: "relative_path", kind: text},
			{name: "offset", kind: integer, optional: true, description: "the first line"},
			{name: "limit", kind: integer, optional: true, description: "how many lines"},
			inDraft,
		},
		returns: []param{{name: "relative_path", kind: text}, {name: "lines", kind: text}, {name: "content", kind: text}},
		run:     b.read,
	}
}

func (b *Toolbox) read(ctx context.Context, a args) (result, error) {
	path, err := b.Workspace.Resolve(a.text("relative_path"))
	if err != nil {
		return result{}, err
	}
	// The file is noted before it is read, so that a change in between makes a patch stale.
	b.Guard.Saw(path)
	first := max(a.number("offset"), 1)
	limit := a.number("limit")
	var content strings.Builder
	count := 0
	room := b.Limit
	note := ""
	patch, err := b.view(a)
	if err != nil {
		return result{}, err
	}
	lines := b.Workspace.Lines(ctx, path, first)
	if f, isChanged := fileIn(patch, path); isChanged {
		lines = linesOf(f, first)
	}
	isInDraft := b.isInUnseenDraft(a, path)
	for line, err := range lines {
		if isInDraft && errors.Is(err, fs.ErrNotExist) {
			return result{}, advice.With(fmt.Errorf("%s is only in your draft", path), "read it with draft: true")
		}
		if err != nil {
			return result{}, b.withSuggestion(ctx, path, err)
		}
		room -= utf8.RuneCountInString(line) + 1
		if room < 0 && count == 0 {
			content.WriteString(safetext.Cut(line, b.Limit))
			count = 1
			note = fmt.Sprintf("line %d is cut at %d characters; search_files shows other parts of it, and offset %d reads on", first, b.Limit, first+1)
			break
		}
		if limit > 0 && count == limit {
			note = fmt.Sprintf("there is more; read on with offset %d", first+count)
			break
		}
		if room < 0 {
			note = fmt.Sprintf("cut at %d characters; read on with offset %d", b.Limit, first+count)
			break
		}
		content.WriteString(line + "\n")
		count++
	}
	if count == 0 && first > 1 {
		return result{}, advice.With(fmt.Errorf("%s ends before line %d", path, first), "read it with a smaller offset")
	}
	span := fmt.Sprintf("%d-%d", min(first, first+count-1), first+count-1)
	r := result{path + ":" + span, fields{"relative_path": path, "lines": span, "content": content.String()}}
	if isInDraft {
		note = strings.TrimPrefix(note+"; your draft changes this file, and draft: true shows that", "; ")
	}
	if note != "" {
		r.fields["note"] = note
	}
	return r, nil
}
