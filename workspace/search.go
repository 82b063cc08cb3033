package workspace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/workspace/internal/grep"
)

// A Query says what to search for, and where.
type Query struct {
	// Pattern is a regular expression in Go's syntax, or literal text if it is
	// not a valid one. It is matched against one line at a time.
	Pattern string
	// Dir is the folder or the file to search. Empty is the whole workspace.
	Dir string
	// Glob, if set, chooses files. Without a slash it matches the base name at
	// any depth; with one, the path from Dir or from the top of the workspace.
	Glob string
	// Limit is the most matches to return, or 0 for all.
	Limit int
}

// A Match is a line that holds the pattern.
type Match struct {
	Path string
	Line int    // the first is 1
	Text string // clean; a long line is cut to about 300 characters around the match, with "…" at each cut
}

// Search returns the first matching lines of the files that Walk yields, in its
// order, and whether there are more. Files are decoded as Lines decodes them.
// Links, binary files, private keys and files that cannot be read are passed
// over, unless Dir names one: then a link is followed, and the rest are errors.
func (w *Workspace) Search(ctx context.Context, q Query) (matches []Match, more bool, err error) {
	if !doublestar.ValidatePattern(q.Glob) {
		return nil, false, fmt.Errorf("%q is not a valid glob; use one such as *.go or src/**/*.py", q.Glob)
	}
	pattern, err := grep.Compile(q.Pattern)
	if err != nil {
		return nil, false, err
	}
	if q.Dir, err = w.Resolve(q.Dir); err != nil {
		return nil, false, err
	}
	want := math.MaxInt
	if 0 < q.Limit && q.Limit < want {
		want = q.Limit + 1
	}
	if info, statErr := w.root.Lstat(q.Dir); statErr == nil && !info.IsDir() {
		matches, err = w.searchFile(ctx, q, pattern, want)
	} else {
		matches, err = w.searchFolder(ctx, q, pattern, want)
	}
	switch {
	case ctx.Err() != nil:
		return nil, false, ctx.Err()
	case err != nil:
		return nil, false, err
	case len(matches) >= want:
		return matches[:q.Limit], true, nil
	}
	return matches, false, nil
}

// chooses reports whether the glob lets the file at rel through.
func (q Query) chooses(rel string) bool {
	switch {
	case q.Glob == "":
		return true
	case !strings.Contains(q.Glob, "/"):
		return doublestar.MatchUnvalidated(q.Glob, path.Base(rel))
	}
	glob := strings.TrimPrefix(q.Glob, "./")
	return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(rel, q.Dir+"/"))
}

func (w *Workspace) searchFile(ctx context.Context, q Query, pattern *grep.Pattern, want int) ([]Match, error) {
	f, file, err := w.open(q.Dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if !q.chooses(file.Path) {
		return nil, nil
	}
	text := textFile{file: f, size: file.Info.Size(), buf: make([]byte, blockSize)}
	matches, err := appendMatches(ctx, nil, want, pattern.NewScanner(), text, file.Path)
	if len(matches) > 0 && errors.Is(err, ErrBinary) {
		err = nil // a huge file may turn binary part way, and its earlier matches count
	}
	return matches, textError(file.Path, err)
}

// appendMatches adds the matches in text, until there are as many as wanted.
func appendMatches(ctx context.Context, matches []Match, want int, scanner *grep.Scanner, text textFile, rel string) ([]Match, error) {
	scanner.Reset()
	err := text.blocks(ctx, func(block []byte, partial bool) bool {
		for line, excerpt := range scanner.Scan(block, partial) {
			matches = append(matches, Match{Path: rel, Line: line, Text: excerpt})
			if len(matches) >= want {
				return false
			}
		}
		return true
	})
	return matches, err
}
