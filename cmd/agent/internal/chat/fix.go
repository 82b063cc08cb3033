package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/tools"
	"countersign/internal/audit"
	"countersign/proposal"
)

// A Form is the way in which a model is asked to give its fix. It is understood
// in either.
type Form string

// The forms.
const (
	Code  Form = "code"  // the whole corrected function, in a code block
	Tools Form = "tools" // a call of propose_patch
)

// An Outcome is how the model's work on a fix ended.
type Outcome string

// The outcomes.
const (
	Proposed    Outcome = "proposed"
	Unfixed     Outcome = "unfixed"
	GaveUp      Outcome = "gave-up"
	TestIsWrong Outcome = "test-is-wrong"
)

const (
	briefBytes    = 9000
	accountBytes  = 900
	fixTokens     = 1024 // beyond those of the code shown
	maxAttempts   = 3
	missesAllowed = 3 // in one attempt
)

// ErrOutdated means that the code to fix is no longer what the evidence shows.
var ErrOutdated = errors.New("a file changed while the fix was being made; run it again")

// A Task is a failure to fix.
type Task struct {
	Evidence *locate.Evidence
	Hint     string
	Form     Form
}

// Achieved reports whether the offer is a proposal that is not known to fail.
func Achieved(offer *tools.Offer) bool {
	return offer != nil && (offer.Result.Verdict == proposal.Passes || offer.Result.Verdict == proposal.NotTested)
}

// Gather ranks the suspects behind a run, and notes their files as they are
// now, so that no patch made from them can undo a later edit of the user's.
func (l *Loop) Gather(ctx context.Context, baseline *testrun.Report, hint string) *locate.Evidence {
	defer l.Console.Wait("ranking the suspects").Done()
	found := locate.Gather(ctx, l.Tools.Workspace, baseline, locate.Options{Hint: hint, Editable: l.Tools.Lab.Guard().Editable})
	noted := map[string]bool{}
	for _, suspect := range found.Suspects() {
		if !noted[suspect.Path] {
			noted[suspect.Path] = true
			l.Tools.Saw(suspect.Path)
		}
	}
	return found
}

// Fix asks the model for a patch until one passes its trial. A model that is
// stuck starts afresh on the next suspects. The text returned is the model's
// reason, if it gave up or blamed the test.
func (l *Loop) Fix(ctx context.Context, task Task) (Outcome, string, error) {
	news, told := News(l.State)
	// No fewer bytes than the context has tokens leaves two thirds of it free.
	budget := min(briefBytes, l.Info.Context)
	page := 0
	for n := range maxAttempts {
		brief, shown := task.Evidence.Brief(budget, page)
		if page++; len(shown) == 0 && page > 1 {
			brief, shown = task.Evidence.Brief(budget, 0)
			page = 1
		}
		if n > 0 {
			l.Console.Step("model", "starting afresh")
		}
		a := l.newAttempt(task, n, shown)
		if task.Hint != "" {
			brief += "\nThe user says: " + task.Hint + "\n"
		}
		a.add(model.User, news+l.notes(maxFixNotes)+strings.TrimSpace(brief)+"\n\n"+a.request)
		if err := l.Tools.Audit.Write(audit.Entry{Event: "shown", Bytes: len(brief), Detail: strings.Join(slices.Compact(slices.Clone(a.paths)), ", ")}); err != nil {
			return Unfixed, "", err
		}
		outcome, reason, err := a.run(ctx)
		if l.Usage.PromptTokens > 0 || err == nil {
			told()
		}
		if outcome != Unfixed || err != nil && !errors.Is(err, ErrStuck) {
			return outcome, reason, err
		}
		if l.Usage.Calls >= l.MaxSteps {
			break
		}
	}
	return Unfixed, "", nil
}
