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
	other.dir, other.state = place.Dir, place.State
	other.store = proposal.NewStore(place.State.Pending())
	other.log.Path = place.State.AuditLog()
	return &other
}

// everywhere returns a runner for each place, the workspace first.
func (r *runner) everywhere() []*runner {
	var all []*runner
	for _, place := range r.places {
		all = append(all, r.at(place))
	}
	return all
}

// settle returns the runner for the place that the command means, once the other
// place has recovered from whatever was cut short there.
func (r *runner) settle(arg string) (*runner, error) {
	all := r.everywhere()
	if len(all) == 1 || r.runs("list") || r.runs("log") { // those two show every place
		return all[0], nil
	}
	meant, err := r.meant(all, arg)
	if err != nil {
		return nil, err
	}
	for _, other := range all {
		if other == meant || !other.state.Interrupted() {
			continue
		}
		if err := other.locked(func(*apply.Writer) error { return nil }); err != nil {
			return nil, err
		}
	}
	// With -C, paths are expected to start at that folder, and otherwise at the root.
	named := r.c.String("workspace") != ""
	if named == (meant == all[0]) {
		r.Notice("the workspace is " + meant.dir)
	}
	return meant, nil
}

func (r *runner) runs(command string) bool { return r.c.Command.Name == command }

func (r *runner) meant(all []*runner, arg string) (*runner, error) {
	prefix, isID := cli.IDPrefix(arg)
	switch {
	case r.runs("undo"), r.runs("message") && arg == "":
		return latest(all, func(p *runner) time.Time { return p.recordedAt(p.state.Undo(), prefix) }), nil
	case r.runs("redo"):
		return latest(all, func(p *runner) time.Time { return p.recordedAt(p.state.Redo(), prefix) }), nil
	case r.runs("message") && all[1].knows(prefix):
		return all[1], nil
	case r.runs("commit-unpack"): // the script names the very workspace
		return all[len(all)-1], nil
	case arg != "" && !isID:
		return fitting(all[0], all[1], arg), nil
	case arg == "" && (r.c.Bool("approve") || r.runs("reject")):
		return r.toDecideIn(all)
	case r.runs("export"):
		if err := r.refuseSeveral(all, prefix); err != nil {
			return nil, err
		}
	}
	return latest(all, func(p *runner) time.Time { return p.proposedAt(prefix) }), nil
}

// toDecideIn holds the rules of toDecide across places: the last preview counts,
// and a repeated command does not fall through to what was pending already.
func (r *runner) toDecideIn(all []*runner) (*runner, error) {
	reviewed := latest(all, func(p *runner) time.Time { return review.SavedAt(p.state) })
	if seen, err := review.Load(reviewed.state); err != nil || seen.Open {
		return reviewed, nil //nolint:nilerr // toDecide reports it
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

// knows reports whether a proposal has been applied in this place.
func (r *runner) knows(prefix string) bool {
	return !r.recordedAt(r.state.Undo(), prefix).IsZero() || !r.recordedAt(r.state.Redo(), prefix).IsZero()
}

// recordedAt counts a journal too, since recovery may turn it into undo or redo data.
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
		if info, err := entry.Info(); err == nil && counts(entry.Name()) && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return newest
}

// fitting returns the place whose files the proposal in file fits.
func fitting(root, member *runner, file string) *runner {
	inRoot, rootErr := root.try(file)
	_, memberErr := member.try(file)
	stale, isStale := errors.AsType[*apply.StaleError](rootErr)
	switch {
	case rootErr == nil && memberErr == nil && madeForRoot(inRoot.proposal, root.dir, member.dir):
		return root
	case memberErr == nil, isStale && stale.Why == apply.Missing:
		return member
	}
	return root
}

// madeForRoot judges a proposal that fits both places, as one that only creates
// files does. A script's paths start at the member, unless they lead into it.
func madeForRoot(p *proposal.Proposal, root, member string) bool {
	leadsIn := func(c proposal.Change) bool {
		return strings.HasPrefix(filepath.Join(root, c.Path), member+string(filepath.Separator))
	}
	return !snapshot.IsFirstForm(p.Trial.Snapshot) || slices.ContainsFunc(p.Changes, leadsIn)
}

func (r *runner) try(file string) (v *verified, err error) {
	err = r.withView(func(ws *workspace.Workspace, cfg *config.Config) error {
		src, err := r.named(file)
		if err == nil {
			v, err = r.verify(src, ws, cfg)
		}
		return err
	})
	return v, err
}
