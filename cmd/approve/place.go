package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/snapshot"
	"countersign/proposal"
	"countersign/workspace"
)

// In a member of a monorepo there are two places, the root and the member, since
// a proposal may have been made for either. This file settles which one a command
// means. Each has its own state, and no command changes the files of both.

// at returns the runner of the same command in another place.
func (r *runner) at(place cli.Place) *runner {
	other := *r
	other.dir = place.Dir
	other.state = place.State
	other.store = proposal.NewStore(place.State.Pending())
	other.log.Path = place.State.AuditLog()
	return &other
}

// atEachPlace returns a runner for each place, the workspace first.
func (r *runner) atEachPlace() []*runner {
	var all []*runner
	for _, place := range r.places {
		all = append(all, r.at(place))
	}
	return all
}

// choosePlace returns the runner for the place that the command means. If a
// transaction was cut short in the other place, it recovers that first.
func (r *runner) choosePlace(arg string) (*runner, error) {
	all := r.atEachPlace()
	showsEveryPlace := r.runs("list") || r.runs("log")
	if len(all) == 1 || showsEveryPlace {
		return all[0], nil
	}
	meant, err := r.placeMeant(all, arg)
	if err != nil {
		return nil, err
	}
	for _, other := range all {
		if other == meant || !other.state.Interrupted() {
			continue
		}
		if err := other.recoverOnly(); err != nil {
			return nil, err
		}
	}
	// The user expects paths to start at the folder that -C names, and otherwise at
	// the root. They are told when that is not so.
	expectsRoot := r.c.String("workspace") == ""
	isRoot := meant == all[0]
	if isRoot != expectsRoot {
		r.Notice("the workspace is " + meant.dir)
	}
	return meant, nil
}

func (r *runner) runs(command string) bool { return r.c.Command.Name == command }

// placeMeant chooses between the root, all[0], and the member, all[1].
func (r *runner) placeMeant(all []*runner, arg string) (*runner, error) {
	prefix, isID := cli.IDPrefix(arg)
	decides := r.c.Bool("approve") || r.runs("reject")
	switch {
	case r.runs("undo"), r.runs("message") && arg == "":
		return latest(all, func(p *runner) time.Time { return p.recordedAt(p.state.Undo(), prefix) }), nil
	case r.runs("redo"):
		return latest(all, func(p *runner) time.Time { return p.recordedAt(p.state.Redo(), prefix) }), nil
	case r.runs("message") && all[1].hasApplied(prefix):
		return all[1], nil
	case r.runs("commit-unpack"): // the script gives -C the exact folder
		return all[len(all)-1], nil
	case arg != "" && !isID:
		return placeThatFits(all[0], all[1], arg), nil
	case arg == "" && decides:
		return r.placeToDecide(all)
	case r.runs("export"):
		if err := r.refuseSeveral(all, prefix); err != nil {
			return nil, err
		}
	}
	return latest(all, func(p *runner) time.Time { return p.proposedAt(prefix) }), nil
}

// placeToDecide chooses a place by the rules of sourceToDecide. The last preview counts, and a
// repeated command does not go on to a proposal that was pending already.
func (r *runner) placeToDecide(all []*runner) (*runner, error) {
	reviewed := latest(all, func(p *runner) time.Time { return review.SavedAt(p.state) })
	if seen, err := review.Load(reviewed.state); err != nil || seen.Open {
		return reviewed, nil //nolint:nilerr // sourceToDecide reports it
	}
	proposed := latest(all, func(p *runner) time.Time { return p.proposedAt("") })
	if proposed.proposedAt("").Before(review.SavedAt(reviewed.state)) {
		return reviewed, nil
	}
	return proposed, r.refuseSeveral(all, "")
}

// refuseSeveral returns an error if each place has a proposal that could be meant.
func (r *runner) refuseSeveral(all []*runner, prefix string) error {
	if slices.ContainsFunc(all, func(p *runner) bool { return p.proposedAt(prefix).IsZero() }) {
		return nil
	}
	return refusal(errors.New("both this member and its root have a pending proposal that could be meant"), "name one by its ID; see them with: "+r.command("list"))
}

// latest returns the runner with the latest time, or the first of those that tie.
func latest(all []*runner, timeOf func(*runner) time.Time) *runner {
	return slices.MaxFunc(all, func(a, b *runner) int { return timeOf(a).Compare(timeOf(b)) })
}

func (r *runner) proposedAt(prefix string) time.Time {
	return newestEntry(r.state.Pending(), func(name string) bool {
		return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".json")
	})
}

// hasApplied reports whether a proposal has been applied in this place.
func (r *runner) hasApplied(prefix string) bool {
	return !r.recordedAt(r.state.Undo(), prefix).IsZero() || !r.recordedAt(r.state.Redo(), prefix).IsZero()
}

// recordedAt returns the time of the newest undo or redo data in folder for this
// prefix. An interrupted transaction counts as the newest, since recovery may turn its
// journal into such data.
func (r *runner) recordedAt(folder, prefix string) time.Time {
	if prefix == "" && r.state.Interrupted() {
		return time.Now()
	}
	return newestEntry(folder, func(name string) bool { return strings.Contains(name, "-"+prefix) })
}

func newestEntry(folder string, counts func(name string) bool) time.Time {
	var newest time.Time
	entries, _ := os.ReadDir(folder) // the command itself reports a folder that cannot be read
	for _, entry := range entries {
		if !counts(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return newest
}

// placeThatFits returns the place whose files the proposal in file fits.
func placeThatFits(root, member *runner, file string) *runner {
	inRoot, rootErr := root.verifyFile(file)
	_, memberErr := member.verifyFile(file)
	fitsBoth := rootErr == nil && memberErr == nil
	stale, isStale := errors.AsType[*apply.StaleError](rootErr)
	missingInRoot := isStale && stale.Why == apply.Missing
	switch {
	case fitsBoth && madeForRoot(inRoot.proposal, root.dir, member.dir):
		return root
	case memberErr == nil, missingInRoot:
		return member
	}
	return root
}

// madeForRoot decides for a proposal that fits both places, such as one that only
// creates files. One with a snapshot in today's form was made for the root. Any other,
// such as a script's, is taken to be for the member, unless its paths lead from the
// root into the member.
func madeForRoot(p *proposal.Proposal, root, member string) bool {
	leadsIn := func(c proposal.Change) bool {
		return strings.HasPrefix(filepath.Join(root, c.Path), member+string(filepath.Separator))
	}
	return !snapshot.IsFirstForm(p.Trial.Snapshot) || slices.ContainsFunc(p.Changes, leadsIn)
}

func (r *runner) verifyFile(file string) (v *verified, err error) {
	err = r.withWorkspace(func(ws *workspace.Workspace, cfg *config.Config) error {
		src, err := r.named(file)
		if err == nil {
			v, err = r.verify(src, ws, cfg)
		}
		return err
	})
	return v, err
}
