package function

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// A blockReader works the code blocks of a reply into drafts.
type blockReader struct {
	*chat.Chat
	base       draft.Draft
	shown      []locate.Excerpt // where a block most likely belongs
	formCounts bool             // as in Engine
	offer      engine.Offer
}

// offerBlocks returns the best of the drafts that the blocks may mean. It
// also returns what to tell the model of the code that was not used.
func (r blockReader) offerBlocks(ctx context.Context, blocks []reply.Block, prose string) (best *trial.TriedPatch, unused string, err error) {
	scope := r.scope()
	best, unused, err = r.offerReadings(ctx, scope, blocks, prose)
	if err != nil {
		return nil, unused, err
	}
	if best.Verdict != proposal.NoChange || len(best.Draft.Files()) != 1 {
		return best, unused, nil
	}
	// The reply may mean a function of the same name in another file, as when each operating system has its own.
	changed := best.Draft.Files()[0].Path
	if !r.showsTwinOf(changed) {
		return best, unused, nil
	}
	scope.Editable = func(path string) bool { return path != changed && r.Tools.Guard.Editable(path) }
	if other, _, err := r.offerReadings(ctx, scope, blocks, prose); err == nil && other.Helps() {
		best = other
	}
	return best, unused, nil
}

func (r blockReader) scope() reply.Scope {
	scope := reply.Scope{Workspace: r.Tools.Workspace, Places: placesOf(r.shown), Editable: r.Tools.Guard.Editable, FormCounts: r.formCounts}
	// The model may have read further, or have guessed at a suspect not shown.
	for _, path := range slices.Sorted(maps.Keys(r.Tools.Guard.Seen())) {
		scope.Places = append(scope.Places, reply.Place{Path: path})
	}
	return scope
}

// showsTwinOf reports whether a function of the file is shown beside its namesake
// from another.
func (r blockReader) showsTwinOf(path string) bool {
	return slices.ContainsFunc(r.shown, func(one locate.Excerpt) bool {
		isTwin := func(other locate.Excerpt) bool { return other.Path != path && other.Name == one.Name }
		isFunctionOfFile := one.Path == path && one.Name != ""
		return isFunctionOfFile && slices.ContainsFunc(r.shown, isTwin)
	})
}

// offerReadings offers each reading of the blocks, until one is not known to fail.
func (r blockReader) offerReadings(ctx context.Context, scope reply.Scope, blocks []reply.Block, prose string) (best *trial.TriedPatch, unused string, err error) {
	merged, err := reply.Merge(ctx, r.base, scope, blocks)
	unused = r.reportMerge(merged)
	if err != nil {
		return nil, unused, err
	}
	for _, patch := range merged.Drafts {
		if len(patch.Files()) > 0 && patch.Key() == r.base.Key() {
			return nil, unused, advice.With(errors.New("the reply changes nothing more"), "send code that differs from what is shown")
		}
		if best != nil {
			r.Progress.Step("model", "trying the reply just as it is written")
		}
		tried, err := r.offer(engine.Draft{Draft: patch.Because(rationaleIn(prose))})
		mustStop := best == nil || ctx.Err() != nil
		switch {
		case err != nil && mustStop:
			return nil, unused, err
		case tried.Achieved():
			return tried, unused, nil
		case best == nil, err == nil && tried.Progress:
			best = tried
		}
	}
	return best, unused, nil
}

// rationaleIn returns the first paragraph of a reply's prose, without the
// sentence that only announces the code.
func rationaleIn(prose string) string {
	first, _, _ := strings.Cut(prose, "\n\n")
	if strings.HasSuffix(first, ":") {
		if end := strings.LastIndex(strings.ReplaceAll(first, ".\n", ". "), ". "); end >= 0 {
			first = first[:end+1]
		}
	}
	if first == "" {
		return phrase.NoReason
	}
	return first
}

// reportMerge shows the user where a patch departs from the reply. It returns the
// lines that tell the model.
func (r blockReader) reportMerge(merged reply.Merged) string {
	const most = 4
	for _, gap := range merged.Kept[:min(len(merged.Kept), most)] {
		r.Progress.Step("model", fmt.Sprintf("kept %s, for which the reply has only a comment", gap))
	}
	unused := merged.Unused
	if len(unused) > most {
		unused = append(unused[:most-1:most-1], fmt.Sprintf("%d more pieces of code", len(unused)-most+1))
	}
	var told strings.Builder
	for _, what := range unused {
		r.Progress.Step("model", "not used: "+what)
		told.WriteString("\nNot used: " + what + ".")
	}
	return told.String()
}

func placesOf(shown []locate.Excerpt) []reply.Place {
	places := make([]reply.Place, len(shown))
	for i, e := range shown {
		places[i] = reply.Place{Path: e.Path, Line: e.Line, EndLine: e.EndLine}
	}
	return places
}
