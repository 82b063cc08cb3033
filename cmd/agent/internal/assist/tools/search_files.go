package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/safetext"
	"countersign/workspace"
)

func (b *Toolbox) searchFiles() tool {
	return tool{
		name: "search_files", label: "search",
		description: "Find lines in the project's files, as path:line:text.",
		params: []param{
			{name: "pattern", kind: text, description: "text or a regular expression"},
			{name: "relative_directory", kind: text, optional: true},
			{name: "glob", kind: text, optional: true, description: "such as *.txt"},
			inDraft,
		},
		returns: []param{{name: "matches", kind: list}},
		run:     b.search,
	}
}

func (b *Toolbox) search(ctx context.Context, a args) (result, error) {
	dir, err := b.Workspace.Resolve(a.text("relative_directory"))
	if err != nil {
		return result{}, err
	}
	q := workspace.Query{Pattern: a.text("pattern"), Dir: dir, Glob: a.text("glob"), Limit: maxEntries}
	if q.Pattern == "" {
		return result{}, advice.With(errors.New("pattern is empty"), "give the text to find, or call list_files")
	}
	patch, err := b.view(a)
	if err != nil {
		return result{}, err
	}
	matches, more, err := b.searchIn(ctx, patch, q)
	// A line of code is often a valid regular expression that does not match itself.
	foundNothing := err == nil && len(matches) == 0
	looksLikeCode := strings.ContainsAny(q.Pattern, "([") && !strings.Contains(q.Pattern, `\`)
	if foundNothing && looksLikeCode {
		literal := q
		literal.Pattern = regexp.QuoteMeta(q.Pattern)
		matches, more, err = b.searchIn(ctx, patch, literal)
	}
	if err != nil {
		return result{}, b.withSuggestion(ctx, dir, err)
	}
	page := lines{room: b.Limit, cut: more}
	for _, m := range matches {
		if !page.add(fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text)) {
			break
		}
	}
	where := dir
	if q.Glob != "" {
		where += " " + q.Glob
	}
	r := result{fmt.Sprintf("%s in %s%s", safetext.Cut(q.Pattern, 60), where, page.count("match", "matches")), fields{"matches": page.all()}}
	if page.cut {
		r.fields["note"] = fmt.Sprintf("cut after %d matches; narrow it with a longer pattern, relative_directory or glob", len(page.kept))
	}
	return r, nil
}

// searchIn searches the workspace as it is with a draft in place.
func (b *Toolbox) searchIn(ctx context.Context, patch draft.Draft, q workspace.Query) (matches []workspace.Match, more bool, err error) {
	matches, more, err = b.Workspace.Search(ctx, q)
	if errors.Is(err, fs.ErrNotExist) && touches(patch, q.Dir) {
		err = nil
	}
	if err == nil && patch.Files() != nil {
		matches = withDraftMatches(matches, patch, q)
	}
	return matches, more, err
}
