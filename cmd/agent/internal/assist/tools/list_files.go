package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/proposal"
	"countersign/workspace"

	"github.com/bmatcuk/doublestar/v4"
)

func (b *Toolbox) listFiles() tool {
	return tool{
		name: "list_files", label: "list",
		description: "List a folder of the project. Folders end in /.",
		params: []param{
			{name: "relative_directory", kind: text, description: `"." is the top`},
			{name: "pattern", kind: text, optional: true, description: "a glob, such as **/*.txt"},
			{name: "depth", kind: integer, optional: true, description: "levels to list"},
			inDraft,
		},
		returns: []param{{name: "entries", kind: list}},
		run:     b.list,
	}
}

func (b *Toolbox) list(ctx context.Context, a args) (result, error) {
	dir, err := b.Workspace.Resolve(a.text("relative_directory"))
	if err != nil {
		return result{}, err
	}
	glob := strings.TrimPrefix(strings.ReplaceAll(a.text("pattern"), `\`, "/"), "./")
	depth := a.number("depth")
	if !doublestar.ValidatePattern(glob) {
		return result{}, advice.With(fmt.Errorf("pattern %q is not a valid glob", glob), "write one such as **/*.txt")
	}
	if depth == 0 && glob == "" {
		depth = 1
	}
	patch, err := b.view(a)
	if err != nil {
		return result{}, err
	}
	isChosen := func(entry workspace.Entry) bool {
		f, _ := fileIn(patch, entry.Path)
		return f.Action != proposal.ActionDelete && (glob == "" || globMatches(glob, dir, entry.Path))
	}
	var entries []workspace.Entry
	for entry, err := range b.Workspace.Walk(ctx, dir, depth) {
		isOnlyInDraft := errors.Is(err, fs.ErrNotExist) && touches(patch, dir)
		if isOnlyInDraft || len(entries) > maxEntries {
			break
		} else if err != nil {
			return result{}, b.withSuggestion(ctx, dir, err)
		}
		if isChosen(entry) {
			entries = append(entries, entry)
		}
	}
	for _, entry := range newEntries(patch, dir, depth) {
		if isChosen(entry) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b workspace.Entry) int { return inWalkOrder(a.Path, b.Path) })
	page := lines{room: b.Limit}
	for _, entry := range entries {
		if entry.Dir {
			entry.Path += "/"
		}
		if !page.add(entry.Path) {
			break
		}
	}
	r := result{strings.TrimSpace(dir+" "+glob) + page.count("entry", "entries"), fields{"entries": page.all()}}
	if page.cut {
		r.fields["note"] = fmt.Sprintf("cut after %d entries; narrow it with relative_directory, pattern or a smaller depth", len(page.kept))
	}
	return r, nil
}

// globMatches follows the rule of a search: a glob without a slash is for the
// name, and one with a slash for the path from dir or from the top.
func globMatches(glob, dir, file string) bool {
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, path.Base(file))
	}
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(file, dir+"/"))
}

// lines gathers the entries of a result, up to its limits.
type lines struct {
	kept []string
	room int
	cut  bool
}

func (l *lines) add(line string) bool {
	l.room -= len(line) + len(`"",`)
	if l.room < 0 || len(l.kept) == maxEntries {
		l.cut = true
		return false
	}
	l.kept = append(l.kept, line)
	return true
}

// all returns the entries. It is never nil, which JSON would show as null.
func (l *lines) all() []string { return append([]string{}, l.kept...) }

func (l *lines) count(one, many string) string {
	switch {
	case l.cut:
		return fmt.Sprintf(" (the first %d %s)", len(l.kept), many)
	case len(l.kept) == 1:
		return " (1 " + one + ")"
	}
	return fmt.Sprintf(" (%d %s)", len(l.kept), many)
}
