package chat

import (
	"context"
	"errors"
	"maps"
	"slices"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
)

// submit works the blocks of a reply into the best draft, and has that tried. It
// also returns what to tell the model of the code that was not used.
func (a *attempt) submit(ctx context.Context, blocks []reply.Block, prose string) (best *trial.TriedPatch, unused string, err error) {
	scope := reply.Scope{Workspace: a.Tools.Workspace, Places: placesOf(a.shown), Editable: a.Tools.Guard.Editable, FormCounts: a.formCounts}
	// The model may have read further, or have guessed at a suspect not shown.
	for _, path := range slices.Sorted(maps.Keys(a.Tools.Guard.Seen())) {
		scope.Places = append(scope.Places, reply.Place{Path: path})
	}
	best, unused, err = a.submitIn(ctx, scope, blocks, prose)
	if err != nil || best.Verdict != proposal.NoChange || len(best.Draft.Files()) != 1 {
		return best, unused, err
	}
	// The function may be meant for its twin in another file, as each system may have one.
	changed := best.Draft.Files()[0].Path
	if !a.showsTwinOf(changed) {
		return best, unused, nil
	}
	scope.Editable = func(path string) bool { return path != changed && a.Tools.Guard.Editable(path) }
	if other, _, err := a.submitIn(ctx, scope, blocks, prose); err == nil && (other.Achieved() || other.Progress) {
		best = other
	}
	return best, unused, nil
}

// showsTwinOf reports whether a function of the file is shown beside its namesake
// from another.
func (a *attempt) showsTwinOf(path string) bool {
	return slices.ContainsFunc(a.shown, func(one locate.Excerpt) bool {
		isTwin := func(other locate.Excerpt) bool { return other.Path != path && other.Name == one.Name }
		return one.Path == path && one.Name != "" && slices.ContainsFunc(a.shown, isTwin)
	})
}

// submitIn tries each reading of the blocks, until one is not known to fail.
func (a *attempt) submitIn(ctx context.Context, scope reply.Scope, blocks []reply.Block, prose string) (best *trial.TriedPatch, unused string, err error) {
	merged, err := reply.Merge(ctx, a.base, scope, blocks)
	unused = a.reportMerge(merged)
	if err != nil {
		return nil, unused, err
	}
	for _, patch := range merged.Drafts {
		if len(patch.Files()) > 0 && patch.Key() == a.base.Key() {
			return nil, unused, advice.With(errors.New("the reply changes nothing more"), "send code that differs from what is shown")
		}
		if best != nil {
			a.Console.Step("model", "trying the reply just as it is written")
		}
		tried, err := a.Tools.Proposer.Submit(ctx, patch.Because(rationaleIn(prose)))
		switch {
		case err != nil && (best == nil || ctx.Err() != nil):
			return nil, unused, err
		case tried.Achieved():
			return tried, unused, nil
		case best == nil, err == nil && tried.Progress:
			best = tried
		}
	}
	return best, unused, nil
}
