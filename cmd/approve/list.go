package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
	"countersign/workspace"
)

func listCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "list",
		Usage:       "show what is pending, oldest first",
		Description: "Example:\n  approve list --json",
		Action:      action(s, 0, (*runner).list),
	}
}

// An entry is a pending proposal as it is listed. A listing does not verify as a
// preview does: it checks only that the files are as the proposal expects.
type entry struct {
	ID        string                `json:"id"`
	Rationale string                `json:"rationale,omitempty"`
	Proposer  string                `json:"proposer,omitempty"`
	Verdict   proposal.Verdict      `json:"verdict,omitempty"`
	Files     []preview.SummaryFile `json:"files,omitempty"`
	Stale     bool                  `json:"stale"`
	Error     string                `json:"error,omitempty"` // why it cannot be read

	made time.Time
}

func (r *runner) list(string) error {
	entries := []entry{}
	for _, place := range r.atEachPlace() {
		err := place.locked(func(*apply.Writer) error {
			ids, err := place.store.IDs("")
			entries = append(entries, place.entries(ids)...)
			return err
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.made.Compare(b.made) })
	switch {
	case r.c.Bool("json"):
		return r.printJSON(entries)
	case len(entries) == 0:
		fmt.Fprintln(r.Out, sayNoPending)
	}
	for _, e := range entries {
		r.screen().Line(e.line())
	}
	return nil
}

func (r *runner) entries(ids []string) []entry {
	entries := []entry{}
	for _, id := range ids {
		switch p, err := r.store.Get(id); {
		case err == nil:
			e := entry{made: r.madeAt(id), ID: id, Rationale: p.Rationale, Proposer: p.Proposer, Verdict: p.Trial.Verdict}
			e.Stale = r.isStale(p)
			for _, c := range p.Changes {
				e.Files = append(e.Files, preview.SummaryFile{Path: c.Path, Action: c.Action})
			}
			entries = append(entries, e)
		case !errors.Is(err, fs.ErrNotExist):
			entries = append(entries, entry{made: r.madeAt(id), ID: id, Error: err.Error()})
		}
	}
	return entries
}

// isStale does without the config, so that a broken one does not stop a listing.
func (r *runner) isStale(p *proposal.Proposal) bool {
	ws, err := workspace.Open(r.dir)
	if err != nil {
		return false
	}
	defer ws.Close()
	return apply.IsStale(ws, p)
}

func (r *runner) madeAt(id string) time.Time {
	info, err := os.Stat(filepath.Join(r.state.Pending(), id+".json"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (e entry) line() string {
	if e.Error != "" {
		return fmt.Sprintf("%s  %-11s  %s", proposal.ShortID(e.ID), "corrupt", safetext.Line(e.Error))
	}
	gist, _, _ := strings.Cut(strings.TrimSpace(e.Rationale), "\n")
	line := fmt.Sprintf("%s  %-11s  ", proposal.ShortID(e.ID), e.Verdict)
	if e.Stale {
		line += "(stale) "
	}
	line += firstOf(e.Files[0].Path, len(e.Files))
	if gist != "" {
		line += ": " + safetext.Cut(gist, 60)
	}
	return safetext.Line(line)
}

// firstOf describes n files by the path of the first, as in "a.py and 2 more".
func firstOf(path string, n int) string {
	if n > 1 {
		return fmt.Sprintf("%s and %d more", path, n-1)
	}
	return path
}
