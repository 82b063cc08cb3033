package fix

import (
	"context"
	"errors"
	"slices"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/follow"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// hasRenames reports whether some user of a rename has been left behind. It must follow current.
func (f *Fix) hasRenames() bool {
	return f.Bug == "" && slices.ContainsFunc(f.inquiry.Renames, func(r *rename.Followed) bool { return r.Edited != nil })
}

func allAreRenames(causes []cause.Cause) bool {
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(c cause.Cause) bool { return !c.Renamed })
}

// finishRenames brings the users of what the user has renamed or moved up to date. The other engines build on that.
func (f *Fix) finishRenames(ctx context.Context) error {
	now := f.current(ctx)
	if !f.hasRenames() {
		return nil
	}
	isRenamed := func(c cause.Cause) bool { return c.Renamed }
	if cause.Of(now.causes, cause.Fault) == nil { // else the trial may show that a rename is behind those too
		f.sayCauses(now.causes)
	}
	e := &follow.Engine{Edits: f.inquiry.Edits, Renames: f.inquiry.Renames}
	var last *trial.TriedPatch
	err := engine.Drive(ctx, e, f.plainTask(ctx, now.focusOn(now.causes)), func(ctx context.Context, d engine.Draft) (tried *trial.TriedPatch, err error) {
		if d.Tentative {
			d.Cures = allAreRenames(now.causes)
			last, err = f.take(ctx, d)
			return last, err
		}
		f.inquiry.NoteMended(last.Fixed)
		f.causes.isStale = true
		causes := f.current(ctx).causes
		if !slices.ContainsFunc(causes, isRenamed) { // the tests are red for some other reason
			return nil, nil
		}
		return f.fileFollowed(ctx, e, d, last, causes)
	})
	if errors.Is(err, trial.ErrUnwanted) {
		err = nil
	}
	if err != nil || f.Proposer.Best().Achieved() {
		return err
	}
	if slices.ContainsFunc(f.current(ctx).causes, isRenamed) {
		f.sayWhatIsLocked(ctx, e)
	}
	return nil
}

func (f *Fix) fileFollowed(ctx context.Context, e *follow.Engine, d engine.Draft, tried *trial.TriedPatch, causes []cause.Cause) (*trial.TriedPatch, error) {
	// What is still taken for a fault is named once its culprit has been looked for.
	f.sayCauses(slices.DeleteFunc(slices.Clone(causes), func(c cause.Cause) bool { return c.Kind == cause.Fault }))
	for _, line := range e.Steps(d.Draft) {
		f.Progress.Step("follow", line)
	}
	breaksOwnLine := e.BreaksOwnLine(tried.Report, d.Draft)
	doesHarm := tried.Verdict == proposal.Breaks || tried.Verdict == proposal.DropsTests
	if doesHarm || breaksOwnLine {
		if e.Tests == nil || breaksOwnLine {
			f.Progress.Notice("not proposed, since to follow that is no fix: %s", tried.Result)
		}
		return nil, nil
	}
	filed, err := f.take(ctx, d)
	if err == nil && filed.Report != nil {
		f.followed = filed
	}
	return filed, err
}

func (f *Fix) sayWhatIsLocked(ctx context.Context, e *follow.Engine) {
	f.change.staleTests = e.Tests
	f.sayCauses(slices.DeleteFunc(slices.Clone(f.current(ctx).causes), func(c cause.Cause) bool { return !c.Renamed }))
	if e.Tests != nil {
		f.Progress.Notice("tests still use the old name, in %s; to bring them up to date too, run this again with --edit-tests", phrase.List(e.Tests))
		f.ending.HasNextStep = true
	}
	if e.Locked != nil {
		f.Progress.Notice("the old name is also in %s, which may not be changed here", phrase.List(e.Locked))
	}
}
