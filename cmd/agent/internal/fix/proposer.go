package fix

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/proposal"
	"countersign/workspace"
)

const maxRationale = 2000 // characters

// searchName is the proposer of a patch that no model has had a part in.
const searchName = "search"

// A Proposer checks drafts, tries them and files them as proposals. A
// conversation has one pending proposal at a time: each new one supersedes the
// last.
type Proposer struct {
	Workspace *workspace.Workspace
	Guard     *trial.Guard
	Tester    *trial.Tester
	Store     *proposal.Store
	Audit     audit.Log
	Progress  progress.Stream
	Name      string // of the model or client that writes the drafts
	// KeepsCancelled has a draft whose trial is cut short filed as not-tested.
	KeepsCancelled bool

	abort   context.CancelCauseFunc // of the work in UntilFault
	trying  sync.Mutex              // held from the start of a draft's trial until it is filed
	pending atomic.Pointer[filed]   // a read of the draft may come during a trial
	tried   []*filed                // in this turn, oldest first
}

// A fault kept a sound draft from being tried or stored.
type fault struct{ error }

// UntilFault does some work, and stops it if a sound draft cannot be tried or
// stored, since no other draft would fare better. It then returns that error.
func (p *Proposer) UntilFault(ctx context.Context, work func(context.Context) error) (faulted bool, err error) {
	ctx, p.abort = context.WithCancelCause(ctx)
	err = work(ctx)
	if cause, ok := errors.AsType[fault](context.Cause(ctx)); ok {
		return true, cause.error
	}
	return false, err
}

// filed is a tried patch with the proposal that was made of it.
type filed struct {
	*trial.TriedPatch
	proposal   *proposal.Proposal
	ownCaveats []string // those that do not come from its trial
}

// NewTurn forgets which drafts have been tried, since the user may have changed
// the workspace.
func (p *Proposer) NewTurn() { p.tried = nil }

// Submit files a model's draft.
func (p *Proposer) Submit(ctx context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	return p.submit(ctx, patch, origin{name: p.Name, modelsTests: true})
}

// SubmitUntried files a model's draft that is not yet worth a trial.
func (p *Proposer) SubmitUntried(ctx context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	return p.submit(ctx, patch, origin{name: p.Name, untried: true})
}

// Take tries an engine's draft, and files it unless it is tentative.
func (p *Proposer) Take(ctx context.Context, d engine.Draft) (*trial.TriedPatch, error) {
	if d.Tentative {
		return p.tryOnly(ctx, d)
	}
	if d.Found.Text != "" {
		p.Progress.Send(d.Found)
	}
	switch d.Author {
	case engine.Search:
		return p.submit(ctx, d.Draft, origin{name: searchName, searched: true, caveats: d.Caveats})
	case engine.ModelAndSearch:
		return p.submit(ctx, d.Draft, origin{name: p.Name + " and the built-in search", searched: true, caveats: d.Caveats})
	}
	return p.submit(ctx, d.Draft, origin{name: p.Name, modelsTests: true, caveats: d.Caveats})
}

func (p *Proposer) tryOnly(ctx context.Context, d engine.Draft) (*trial.TriedPatch, error) {
	if !d.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, d.Deadline)
		defer cancel()
	}
	try := p.Tester.TryEdit
	if d.Cures {
		try = p.Tester.TryCure
	}
	result, err := try(ctx, d.Draft)
	if err != nil {
		return nil, err
	}
	return &trial.TriedPatch{Draft: d.Draft, Result: result}, nil
}

// An origin is who wrote a draft, and what they add to its record.
type origin struct {
	name               string
	searched           bool
	outside            bool // it was not written in this run, and its author may be a person
	modelsTests        bool // any new test in it is a model's
	fileEvenIfCutShort bool
	untried            bool // it is to be filed with no trial
	caveats            []string
}

// submit is the one way from a draft to a proposal: the guard, the trial, and the store.
func (p *Proposer) submit(ctx context.Context, patch draft.Draft, by origin) (*trial.TriedPatch, error) {
	// A patch may have been made against the files as they are, without the goal's test.
	if goalsTest := p.Tester.Unfixed(); len(goalsTest.Files()) > 0 && len(patch.Files()) > 0 {
		patch = patch.Over(goalsTest)
		by.modelsTests = by.modelsTests || !by.outside
	}
	made, err := p.check(patch, by)
	if err != nil {
		return nil, err
	}
	tried, err := p.tryAndFile(ctx, patch, made, by)
	isFault := err != nil && ctx.Err() == nil
	if isFault && p.abort != nil {
		p.abort(fault{err})
	}
	return tried, err
}

func (p *Proposer) tryAndFile(ctx context.Context, patch draft.Draft, made *proposal.Proposal, by origin) (*trial.TriedPatch, error) {
	p.trying.Lock()
	defer p.trying.Unlock()
	p.Progress.Step("patch", patch.Summary())
	if by.untried {
		made.Trial.Reason = "its author has not asked for a trial yet"
		untried := &filed{&trial.TriedPatch{ID: made.ID(), Draft: patch, Result: trial.Result{Trial: made.Trial}}, made, nil}
		p.tried = nil // no earlier patch of this turn may take its place
		return untried.TriedPatch, p.makePending(untried)
	}
	key := patch.Key()
	if i := slices.IndexFunc(p.tried, func(f *filed) bool { return f.Draft.Key() == key }); i >= 0 {
		return p.fileAgain(p.tried[i])
	}
	result, err := p.try(ctx, patch, by)
	if err != nil {
		return nil, err
	}
	p.show(result)
	ownCaveats := slices.Concat(by.caveats, p.authorsCaveats(ctx, patch, result, by))
	result.Caveats = slices.Concat(result.Caveats, ownCaveats)
	made.Trial = result.Trial
	tried := &trial.TriedPatch{ID: made.ID(), Draft: patch, Result: result, Searched: by.searched}
	tried.Progress = tried.Verdict == proposal.Improves && p.beatsBest(tried)
	f := &filed{tried, made, ownCaveats}
	if err := p.makePending(f); err != nil {
		return nil, err
	}
	p.tried = append(p.tried, f)
	return tried, nil
}

func (p *Proposer) fileAgain(earlier *filed) (*trial.TriedPatch, error) {
	p.Progress.Step("trial", "skipped: the same patch was tried before")
	again := *earlier.TriedPatch
	again.Repeat = true
	again.Progress = false
	return &again, p.makePending(earlier)
}

func (p *Proposer) try(ctx context.Context, patch draft.Draft, by origin) (trial.Result, error) {
	try := p.Tester.Try
	if by.searched {
		try = p.Tester.TryEdit
	}
	result, err := try(ctx, patch)
	wasCancelled := err != nil && ctx.Err() != nil
	isKept := p.KeepsCancelled || by.fileEvenIfCutShort
	if wasCancelled && isKept {
		return trial.Result{Trial: proposal.Trial{Verdict: proposal.NotTested, Reason: "its trial was cancelled"}}, nil
	}
	return result, err
}

// authorsCaveats returns those that come from a model's having written a part of the patch.
func (p *Proposer) authorsCaveats(ctx context.Context, patch draft.Draft, result trial.Result, by origin) (caveats []string) {
	if !by.searched && !by.outside {
		caveats = p.diffCaveats(ctx, patch, result)
	}
	hasNewTests := result.NewTests != nil || len(p.Tester.Unfixed().Files()) > 0
	if by.modelsTests && hasNewTests {
		caveats = append(caveats, phrase.ModelsTest)
	}
	return caveats
}

// check refuses a draft that is not worth a trial, and returns its proposal so far.
func (p *Proposer) check(patch draft.Draft, by origin) (*proposal.Proposal, error) {
	if len(patch.Files()) == 0 {
		return nil, advice.With(errors.New("the patch changes nothing"), "send code that differs from the file's")
	}
	for _, f := range patch.Files() {
		if err := p.Guard.Check(f); err != nil {
			return nil, err
		}
		if err := p.Guard.CheckWritten(f); err != nil && !by.outside {
			return nil, err
		}
	}
	made := &proposal.Proposal{
		Rationale: p.rationale(patch.Reasons()),
		Proposer:  by.name,
		Notes:     patch.Notes(),
		Trial:     proposal.Trial{Verdict: proposal.NotTested},
		Changes:   patch.Changes(),
	}
	_, err := made.Marshal() // the format has limits
	return made, err
}

// rationale gives each reason its share of the room, so that none is lost.
func (p *Proposer) rationale(reasons []string) string {
	if whole := p.Audit.Redact(strings.Join(reasons, "\n")); len(whole) <= maxRationale {
		return whole
	}
	cut := make([]string, len(reasons))
	for i, reason := range reasons {
		cut[i] = safetext.Cut(p.Audit.Redact(reason), max(maxRationale/len(reasons)-1, 100))
	}
	return safetext.Cut(strings.Join(cut, "\n"), maxRationale)
}

func (p *Proposer) show(result trial.Result) {
	p.Progress.Step("trial", result.String())
	if result.Report == nil {
		return
	}
	if denial := p.Tester.ExplainDenial(result.Report); denial != "" {
		p.Progress.Notice("%s", denial)
	}
}
