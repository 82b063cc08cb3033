package tools

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"countersign/internal/safetext"
	"countersign/proposal"
)

func (b *Toolbox) readFile() tool {
	return tool{
		name: "read_file", label: "read",
		description: "Read a file of the project.",
		params: []param{
			{name: "relative_path", kind: text},
			{name: "offset", kind: integer, optional: true, description: "the first line"},
			{name: "limit", kind: integer, optional: true, description: "how many lines"},
		},
		run: b.read,
	}
}

func (b *Toolbox) read(ctx context.Context, a args) (result, error) {
	path, err := b.Workspace.Resolve(a.text("relative_path"))
	if err != nil {
		return result{}, err
	}
	// Before the lines, so that a change in between makes a patch stale.
	b.Saw(path)
	first, limit := max(a.number("offset"), 1), a.number("limit")
	var content strings.Builder
	count, room, note := 0, b.Limit, ""
	for line, err := range b.Workspace.Lines(ctx, path, first) {
		if err != nil {
			return result{}, b.withSuggestion(ctx, path, err)
		}
		if room -= utf8.RuneCountInString(line) + 1; room < 0 && count == 0 {
			content.WriteString(safetext.Cut(line, b.Limit))
			count, note = 1, fmt.Sprintf("line %d is cut at %d characters; search_files shows other parts of it, and offset %d reads on", first, b.Limit, first+1)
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
		return result{}, fmt.Errorf("%s ends before line %d; read it with a smaller offset", path, first)
	}
	span := fmt.Sprintf("%d-%d", min(first, first+count-1), first+count-1)
	r := result{path + ":" + span, fields{"relative_path": path, "lines": span, "content": content.String()}}
	if note != "" {
		r.fields["note"] = note
	}
	return r, nil
}

// Saw notes that the model has been shown the file as it now is. A file too
// large to patch needs no note.
func (b *Toolbox) Saw(path string) {
	if file, err := b.Workspace.Read(path); err == nil {
		b.Remember(map[string]string{file.Path: proposal.Hash(file.Bytes)})
	}
}

// Seen returns the hash of each file as the model last saw it.
func (b *Toolbox) Seen() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.seen)
}

// Remember adds to what the model has seen. With nil it forgets all of it.
func (b *Toolbox) Remember(seen map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if seen == nil || b.seen == nil {
		b.seen = map[string]string{}
	}
	maps.Copy(b.seen, seen)
}
