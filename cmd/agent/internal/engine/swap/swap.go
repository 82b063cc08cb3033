// Package swap has a small model guess many short replacements, in one suspect at a time.
//
// Shown several functions, such a model rewrites the wrong one. Asked for a whole function, it
// copies that unchanged, or runs on. So here it sees one suspect, and its reply is started for it.
// A guess costs about a hundred tokens. Most are wrong, so the tests and the effects choose.
package swap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
)

const (
	samplesInRound = 16
	mostSuspects   = 4
	// mostUnusable is how many samples may fail before any has worked. Not every model goes on with a reply.
	mostUnusable = 5
)

// An Engine serves one fix. Each call of Drafts is the next round.
type Engine struct {
	Chat *chat.Chat

	seen      map[string]bool // the drafts that have been tried
	hasWorked bool            // some sample was an edit that fits
	unusable  int
	flaky     bool
}

func (e *Engine) hasGivenUp() bool { return e.flaky || !e.hasWorked && e.unusable >= mostUnusable }

// Drafts implements engine.Engine.
func (e *Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		hasNothingToAsk := e.hasGivenUp() || len(task.Suspects()) == 0
		if hasNothingToAsk || !e.Chat.GuessesCheaply() || !task.CanChooseByTests() {
			return nil
		}
		if e.seen == nil {
			e.seen = map[string]bool{}
		}
		r := &round{Engine: e, task: task, offer: offer}
		err := r.run(ctx)
		if r.best != nil && ctx.Err() == nil { // even if the model has no more time
			return r.offerBest()
		}
		if e.flaky = errors.Is(err, engine.ErrFlaky); e.flaky {
			return nil
		}
		if err == nil && len(e.seen) > 0 {
			task.Progress.Step("model", fmt.Sprintf("none of its short replacements passes: tried %d", len(e.seen)))
		}
		return err
	})
}

// A round is one go at the likeliest suspects.
type round struct {
	*Engine
	task  *engine.Task
	offer engine.Offer
	best  *trial.TriedPatch // that passes, or nil
}

func (r *round) run(ctx context.Context) error {
	if !r.Chat.HasCallsLeft() {
		return chat.ErrNoCallsLeft
	}
	r.Chat.Usage.Calls++ // its many samples together cost about as much as a few calls
	for rank, samples := range shareOut(r.task.Suspects()) {
		if r.hasGivenUp() || r.best != nil {
			break
		}
		if err := r.askAbout(ctx, rank, samples); err != nil {
			return err
		}
	}
	return nil
}

// shareOut returns how many samples each of the first suspects gets. The ranking is surer
// than it should be, so they go by the root of each one's share.
func shareOut(suspects []locate.Excerpt) (samples []int) {
	suspects = suspects[:min(len(suspects), mostSuspects)]
	total := 0.0
	for _, s := range suspects {
		total += math.Sqrt(s.Share)
	}
	for _, s := range suspects {
		if n := math.Round(samplesInRound * math.Sqrt(s.Share) / total); n >= 2 { // reading a suspect costs as much as one
			samples = append(samples, int(n))
		}
	}
	return samples
}

func (r *round) askAbout(ctx context.Context, rank, samples int) error {
	text, suspect := r.Chat.Focus(r.task.Evidence, rank, r.task.Hint)
	shown := []locate.Excerpt{suspect}
	if err := r.Chat.LogShown(text, shown); err != nil {
		return err
	}
	failure.ShowPlaces(r.task.Progress, shown)
	file, err := r.task.Draft.Open(r.task.Lab.Guard.Workspace, suspect.Path)
	if err != nil {
		return err
	}
	lines := strings.Split(file.NewText, "\n")
	news, _ := r.Chat.FixNews() // the function engine marks it as told
	q := &question{
		model: r.Chat.Model, usage: &chat.Usage{}, request: news + r.Chat.FixNotes() + strings.TrimSpace(text),
		failure: r.task.Report.Summary(), name: cmp.Or(suspect.Name, suspect.Path),
		code: lines[min(suspect.Line-1, len(lines)):min(suspect.EndLine, len(lines))],
	}
	if language := lang.Of(suspect.Path); language != nil {
		q.language = language.Name
	}
	defer func() { r.Chat.Usage.Add(*q.usage) }()
	wait := r.task.Progress.Wait("asking for short replacements")
	defer wait.Done()
	for i := 0; i < samples && !r.hasGivenUp() && !r.isSettled(); i++ {
		wait.Advance(int64(i), int64(samples), q.name)
		s, ok, err := q.draw(r.task.Asking)
		isOnlyAMiss := errors.Is(err, model.ErrRepeating) || errors.Is(err, model.ErrCutShort)
		if err != nil && !isOnlyAMiss {
			return err
		}
		if !ok {
			r.unusable++
		} else if err := r.try(ctx, s, suspect); err != nil {
			return err
		}
	}
	return nil
}

// isSettled reports whether a patch passes, and was not seen to turn a working call into an error.
func (r *round) isSettled() bool {
	return r.best != nil && (r.best.Compared == nil || r.best.Compared.Broken == nil)
}

func (r *round) try(ctx context.Context, s sample, suspect locate.Excerpt) error {
	guard := r.task.Lab.Guard
	place := reply.Place{Path: suspect.Path, Line: suspect.Line + s.quote.from, EndLine: suspect.Line + s.quote.to - 1}
	scope := reply.Scope{Workspace: guard.Workspace, Places: []reply.Place{place}, Editable: guard.Editable}
	merged, err := reply.Merge(ctx, r.task.Draft, scope, []reply.Block{s.edit})
	if err != nil {
		r.unusable++
		return ctx.Err()
	}
	r.hasWorked = true
	patch := merged.Drafts[0]
	if r.seen[patch.Key()] || patch.Key() == r.task.Draft.Key() {
		return nil
	}
	r.seen[patch.Key()] = true
	passed, err := r.screen(ctx, patch, suspect.Path)
	if passed != nil && (r.best == nil || passed.Compared.IsMilderThan(r.best.Compared)) {
		passed.Draft = passed.Draft.Because(s.reason + " " + phrase.CheckMeaning)
		r.best = passed
	}
	return err
}

// screen returns the trial of a patch of one file, if it passes.
func (r *round) screen(ctx context.Context, patch draft.Draft, path string) (*trial.TriedPatch, error) {
	ws := r.task.Lab.Guard.Workspace
	before, beforeErr := r.task.Draft.Open(ws, path)
	after, afterErr := patch.Open(ws, path)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	mends, err := r.task.Screen(ctx, path, before.NewText, after.NewText)
	if !mends {
		return nil, err
	}
	return r.task.Confirm(ctx, r.offer, path, after.NewText)
}

func (r *round) offerBest() error {
	found := progress.Step{Kind: "model", Text: fmt.Sprintf("one of its short replacements passes (tried %d)", len(r.seen))}
	_, err := r.offer(engine.Draft{Draft: r.best.Draft, Found: found})
	return err
}
