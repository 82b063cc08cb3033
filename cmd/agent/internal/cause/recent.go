package cause

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/history"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/diff"
	"countersign/proposal"
)

const (
	maxChangedFiles = 400 // in one version
	historyTime     = 5 * time.Second
)

// recent is how today's files differ from those of a few commits, the latest first.
type recent struct{ versions []*version }

// A version is the files that have changed since a commit.
type version struct {
	when          string            // "not committed" or "committed"
	before, after map[string]string // by path; a file that one side lacks is not in it
	change        rename.Change
}

const uncommitted = "not committed"

// readRecent reads the changes since the last commit. With older, it also goes back further.
func readRecent(ctx context.Context, p testrun.Project, older bool) *recent {
	const oldest = 16
	ctx, cancel := context.WithTimeout(ctx, historyTime)
	defer cancel()
	r := &recent{}
	repository := history.Open(ctx, p.Workspace)
	if repository == nil {
		return r
	}
	defer repository.Close()
	ages := []int{0}
	if older {
		ages = []int{0, 1, 4, oldest}
	}
	isWanted := func(name string) bool { return lang.Of(name) != nil || versionsIn(p, name, "") != nil }
	changed := slices.Collect(repository.Uncommitted(isWanted))
	commits := repository.Commits(slices.Max(ages) + 1)
	for i := range ages {
		ages[i] = min(ages[i], len(commits)-1)
	}
	for _, age := range slices.Compact(ages) {
		if age < 0 {
			break
		}
		paths := slices.Concat(changed, repository.Since(commits[age]))
		paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(name string) bool { return !isWanted(name) })
		if len(paths) > maxChangedFiles {
			break
		}
		v := readVersion(p, repository, commits[age], paths)
		if ctx.Err() != nil { // git is gone, so a file may only seem to be new
			break
		}
		if v.when = uncommitted; age > 0 {
			v.when = "committed"
		}
		r.versions = append(r.versions, v)
	}
	return r
}

func readVersion(p testrun.Project, repository *history.Repository, commit history.Commit, paths []string) *version {
	v := &version{before: map[string]string{}, after: map[string]string{}}
	for _, name := range paths {
		today, err := draft.Draft{}.Open(p.Workspace, name)
		if err != nil || today.Path != name {
			continue
		}
		old, existed, mayShow := repository.Text(commit, name, today.OldText)
		if !mayShow {
			continue
		}
		if existed {
			v.before[name] = old
		}
		if today.Action != proposal.ActionCreate {
			v.after[name] = today.OldText
		}
	}
	return v
}

// broke reports whether the user's own change is why a name is missing. That is so if they
// wrote it over another name, or took away a file that had it.
func (r *recent) broke(name string) bool {
	for i, v := range r.versions {
		for file, old := range v.before {
			now, isThere := v.after[file]
			hadName := slices.Contains(strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/"), name)
			if !isThere && hadName {
				return true
			}
			isLateCode := i < 2 && lang.Of(file) != nil
			if isLateCode && writesOver(old, now, name) {
				return true
			}
		}
	}
	return false
}

// writesOver reports whether some line has changed only in that it now has the name.
func writesOver(old, now, name string) bool {
	for _, c := range diff.Lines(old, now) {
		for line := range strings.Lines(now[c.New.Start:c.New.End]) {
			before, after, has := strings.Cut(line, name)
			if !has || name == "" {
				continue
			}
			for was := range strings.Lines(old[c.Old.Start:c.Old.End]) {
				differsThere := strings.HasPrefix(was, before) && strings.HasSuffix(was, after)
				if differsThere && rename.WordsIn(was, name) == nil {
					return true
				}
			}
		}
	}
	return false
}

// Uncommitted returns the hunks of source that are not committed.
func (q *Inquiry) Uncommitted() (hunks []Hunk) {
	if len(q.recent.versions) == 0 {
		return nil
	}
	v := q.recent.versions[0]
	for name := range v.after {
		old, now := v.before[name], q.text(name)
		for _, c := range diff.Lines(old, now) {
			if !lang.IsTest(name) {
				hunks = append(hunks, Hunk{Lines: Lines{name, c.New.Line, c.New.Count}, Old: old[c.Old.Start:c.Old.End]})
			}
		}
	}
	return hunks
}
