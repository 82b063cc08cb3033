// Package history reads the commits of the git repository that holds a workspace.
//
// What is hidden today stays hidden under every name that it has had. All text that
// leaves this package, a commit's subject included, has been through gate.go.
//
// The repository may be a stranger's, and its config can name programs. So the only
// commands that are ever started are "git cat-file" and "git ls-files", which run no
// filter or hook and write nothing. What cannot be read is left as it is today, and
// Gaps says why.
package history

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"countersign/workspace"
)

// maxCommits is how far back history is read.
const maxCommits = 200

// A Repository is the git history of one workspace. It is not safe for concurrent use.
type Repository struct {
	ws         *workspace.Workspace
	top        string // the folder that has ".git"
	git        git
	stop       context.CancelFunc
	objects    *store
	submodules map[string]*store // by path; nil for one that is not checked out
	trees      map[int]node      // by the age of their commit
	folders    map[node]map[string]node
	changes    map[int][]change // by the age of the commit that made them
	readable   map[string]bool
	gaps       []string
	tooLarge   bool // a comparison was given up

	// Each of these is read when it is first needed.
	commits   func() []commit // the latest first
	committed func() []change // the files of the last commit, as if it had added them all
	tracked   func() map[string]trackedFile
	untracked func() map[string]bool
	secrets   func() *secrets
}

// Top returns the folder that has the workspace's ".git", or "".
func Top(ws *workspace.Workspace) string {
	for top := ws.Dir(); ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if filepath.Dir(top) == top {
			return ""
		}
	}
}

// Open returns nil if there is no repository, or no git outside it. Once ctx has
// ended, git is stopped and nothing more is found.
func Open(ctx context.Context, ws *workspace.Workspace) *Repository {
	top := Top(ws)
	if top == "" {
		return nil
	}
	program, found := findGit(top)
	if !found {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	r := &Repository{
		ws: ws, top: top, git: git{ctx, program}, stop: stop, submodules: map[string]*store{},
		trees: map[int]node{}, folders: map[node]map[string]node{}, changes: map[int][]change{}, readable: map[string]bool{},
	}
	r.objects = &store{git: r.git, dir: ws.Dir()}
	r.commits = sync.OnceValue(r.readCommits)
	r.committed = sync.OnceValue(func() []change { return r.compare(node{}, r.treeOf(0)) })
	r.tracked = sync.OnceValue(r.listTracked)
	r.untracked = sync.OnceValue(r.listUntracked)
	r.secrets = sync.OnceValue(r.gatherSecrets)
	return r
}

// Close ends git.
func (r *Repository) Close() {
	r.stop()
	r.objects.close()
	for _, submodule := range r.submodules {
		if submodule != nil {
			submodule.close()
		}
	}
}

func (r *Repository) stopped() bool { return r.git.ctx.Err() != nil }

// Gaps says what was asked for so far and could not be given, a clause for each cause.
func (r *Repository) Gaps() []string { return r.gaps }

func (r *Repository) noteGap(format string, args ...any) {
	const most = 3
	gap := fmt.Sprintf(format, args...)
	if len(r.gaps) < most && !slices.Contains(r.gaps, gap) {
		r.gaps = append(r.gaps, gap)
	}
}

// A Commit is known by its ID. Its subject is the repository's own text, and not to be trusted.
type Commit struct {
	ID, Subject string
	age         int // how many commits came after it
}

// Short returns the ID as people write it.
func (c Commit) Short() string { return c.ID[:min(len(c.ID), 7)] }

// Commits returns at most n commits, the latest first. At a merge it follows the first parent.
func (r *Repository) Commits(n int) (commits []Commit) {
	all := r.commits()
	for age := range min(n, len(all), maxCommits) {
		commits = append(commits, Commit{all[age].id, r.subjectOf(all[age]), age})
	}
	return commits
}

// IsShallow reports whether the clone lacks some of the last n commits.
func (r *Repository) IsShallow(n int) bool {
	all := r.commits()
	if all == nil || len(all) >= n {
		return false
	}
	oldest := all[len(all)-1]
	return oldest.parent != ""
}

// A commit is read straight from git, so its subject may still hold hidden text.
type commit struct{ id, tree, parent, subject string }

// readCommits reads one commit more than is ever shown, to tell what the oldest one changed.
func (r *Repository) readCommits() (commits []commit) {
	for next := "HEAD"; next != "" && len(commits) <= maxCommits; {
		c, found := r.objects.commit(next)
		if !found {
			break
		}
		commits = append(commits, c)
		next = c.parent
	}
	return commits
}

func (s *store) commit(name string) (c commit, found bool) {
	o := s.read(name)
	header, message, _ := strings.Cut(string(o.data), "\n\n")
	field := func(key string) string {
		_, rest, _ := strings.Cut("\n"+header, "\n"+key+" ")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	subject, _, _ := strings.Cut(message, "\n")
	return commit{o.id, field("tree"), field("parent"), subject}, o.kind == "commit"
}
