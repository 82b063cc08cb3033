package workspace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/workspace/internal/grep"
)

const (
	maxWorkers = 12
	batchSize  = 16 // files for a worker at a time
	queueSize  = 64 // batches that wait, each of which keeps a folder open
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
	if q.Glob = strings.TrimPrefix(q.Glob, "./"); !doublestar.ValidatePattern(q.Glob) {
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
	return doublestar.MatchUnvalidated(q.Glob, rel) || doublestar.MatchUnvalidated(q.Glob, strings.TrimPrefix(rel, q.Dir+"/"))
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
		err = nil // a huge file is text as far as it goes
	}
	return matches, textError(file.Path, err)
}

// appendMatches adds the matches in text, until there are as many as wanted.
func appendMatches(ctx context.Context, matches []Match, want int, scanner *grep.Scanner, text textFile, rel string) ([]Match, error) {
	scanner.Reset()
	err := text.blocks(ctx, func(block []byte, partial bool) bool {
		for line, excerpt := range scanner.Scan(block, partial) {
			if matches = append(matches, Match{Path: rel, Line: line, Text: excerpt}); len(matches) >= want {
				return false
			}
		}
		return true
	})
	return matches, err
}

// A batch is a run of files in one folder, and its place in the walk.
type batch struct {
	index  int
	folder *folder
	paths  []string
}

func (w *Workspace) searchFolder(ctx context.Context, q Query, pattern *grep.Pattern, want int) ([]Match, error) {
	start, err := w.descend(q.Dir)
	if err != nil {
		return nil, err
	}
	defer start.release()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	found := &collector{want: want, stop: stop, early: map[int][]Match{}}
	queue := make(chan batch, queueSize)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() { searchBatches(ctx, queue, pattern.NewScanner(), found) })
	}
	w.queueBatches(ctx, start, q, queue)
	close(queue)
	workers.Wait()
	return found.matches, nil
}

func (w *Workspace) queueBatches(ctx context.Context, start *folder, q Query, queue chan<- batch) {
	var next batch
	// The walk can fail only by being cancelled, which Search sees for itself.
	_ = w.walk(ctx, start, 0, func(f *folder, e Entry) error {
		if e.Dir || e.Link || !q.chooses(e.Path) {
			return nil
		}
		if next.folder != nil && (next.folder != f || len(next.paths) == batchSize) {
			queue <- next
			next = batch{index: next.index + 1}
		}
		if next.folder == nil {
			f.retain()
			next.folder = f
		}
		next.paths = append(next.paths, e.Path)
		return nil
	})
	if next.folder != nil {
		queue <- next
	}
}

func searchBatches(ctx context.Context, queue <-chan batch, scanner *grep.Scanner, found *collector) {
	buf := make([]byte, blockSize)
	for b := range queue {
		var matches []Match
		for _, rel := range b.paths {
			if ctx.Err() != nil || len(matches) >= found.want {
				break
			}
			if file, size, err := b.folder.open(path.Base(rel)); err == nil {
				// A file that is not text, or cannot be read, is passed over.
				matches, _ = appendMatches(ctx, matches, found.want, scanner, textFile{file: file, size: size, buf: buf}, rel)
				file.Close()
			}
		}
		b.folder.release()
		found.add(b.index, matches)
	}
}

// A collector puts the batches' matches back in order, and stops the search
// once the first ones that are wanted are known.
type collector struct {
	want int
	stop func()

	mu      sync.Mutex
	matches []Match
	next    int             // the first batch that is not in matches
	early   map[int][]Match // later batches that are done
}

func (c *collector) add(index int, matches []Match) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.early[index] = matches
	for len(c.matches) < c.want {
		matches, done := c.early[c.next]
		if !done {
			return
		}
		delete(c.early, c.next)
		c.matches, c.next = append(c.matches, matches...), c.next+1
	}
	c.stop()
}
