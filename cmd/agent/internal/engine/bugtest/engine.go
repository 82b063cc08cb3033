package bugtest

import (
	"context"
	_ "embed" // the prompts
	"errors"
	"fmt"
	"iter"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

var (
	//go:embed prompts/test.txt
	testPrompt string
	//go:embed prompts/ask_test.txt
	askTest string
)

const (
	testTokens     = 768 // of a reply
	testCodeBytes  = 2000
	repeatedReport = 300 // characters of the report that are repeated after each miss
	testAttempts   = 2   // each with a few replies
	outputBytes    = 900 // of the output of a test that is not kept
)

// An Engine has the model write a test for a reported bug. Each draft is a test. The caller
// runs it, and the outcome is an *Objection unless it shows the bug.
type Engine struct {
	Chat    *chat.Chat
	Report  string
	Example Example
}

// An Objection is why a test is not kept.
type Objection struct {
	Why    string
	Output string // of its run
}

func (o *Objection) Error() string { return o.Why }

// Drafts implements engine.Engine. It ends with an *engine.Surrender if the model gives up.
func (e Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		code, shown := task.Code(min(testCodeBytes, e.Chat.Info.Context/2))
		failure.ShowPlaces(task.Progress, shown)
		// A small model copies the example unless the report comes after it.
		request := fmt.Sprintf("%sThe code that a bug may be in:%s\nThe style of the tests in %s:\n```%s\n%s```\n\nThe bug report:\n%s\n\n%s",
			e.Chat.FixNotes(), code, e.Example.Path, lang.Of(e.Example.Path).Name, e.Example.Code, e.Report, strings.TrimSpace(askTest))
		if err := e.Chat.LogShown(request, append(shown, locate.Excerpt{Path: e.Example.Path})); err != nil {
			return err
		}
		for n := range testAttempts {
			if n > 0 {
				task.Progress.Step("model", "starting afresh")
			}
			a := e.Chat.Begin(strings.TrimSpace(testPrompt), request)
			a.Reminder = "The report: " + safetext.Cut(e.Report, repeatedReport) + "\n" + strings.TrimSpace(askTest)
			a.Options = model.Request{MaxTokens: testTokens, Temperature: 0.6 * float64(n), Think: n > 0}
			if kept, err := e.attempt(ctx, task, a, offer); kept || err != nil {
				return err
			}
		}
		return nil
	})
}

// attempt asks for a test until one is kept, or the model gets nowhere.
func (e Engine) attempt(ctx context.Context, task *engine.Task, a *chat.Attempt, offer engine.Offer) (kept bool, err error) {
	for {
		answer, ok, err := a.Next(ctx)
		if !ok {
			return false, err
		}
		blocks, prose := reply.Blocks(answer.Text)
		if surrender := chat.SurrenderIn(prose, blocks != nil); surrender != nil && !surrender.BlamesTest {
			return false, surrender
		}
		if answer.Calls != nil { // no tool is on offer, so none is answered
			a.ForgetCalls()
		}
		tests, err := e.testsIn(ctx, task, answer.Calls, blocks)
		if err != nil {
			a.Miss("not used: "+advice.Cause(err), "That was not used: "+err.Error()+".")
			continue
		}
		_, err = offer(engine.Draft{Draft: tests})
		objection, objected := errors.AsType[*Objection](err)
		if !objected {
			return err == nil, err
		}
		a.Miss("its test is not kept: "+objection.Why, "That test is not kept: "+objection.Why+".\n"+safetext.Cut(objection.Output, outputBytes))
	}
}

// testsIn returns the tests of a reply, without any fix that comes with them.
func (e Engine) testsIn(ctx context.Context, task *engine.Task, calls []model.Call, blocks []reply.Block) (patch draft.Draft, err error) {
	box := e.Chat.Tools
	if calls != nil {
		patch, err = box.DraftOf(ctx, calls)
	} else {
		place := reply.TestPlace{Workspace: box.Workspace, Path: e.Example.Path, Line: e.Example.Line}
		for _, suspect := range task.Suspects() {
			place.UnderTest = append(place.UnderTest, suspect.Name)
		}
		patch, err = reply.NewTest(place, blocks)
	}
	if err != nil {
		return patch, err
	}
	tests, _ := patch.SplitTests()
	for _, f := range tests.Files() {
		if err := box.Guard.Check(f); err != nil {
			return patch, err
		}
	}
	if len(tests.Files()) == 0 {
		return patch, reply.ErrNoTest
	}
	return draft.Draft{}.Over(tests), nil // without their rationale
}

// Examine returns an *Objection unless a run of new tests shows the bug of a task. Tracing
// the run tells whether they reach the suspects.
func Examine(ctx context.Context, task *engine.Task, bug string, tests draft.Draft, run *trial.Reproduction) error {
	if run.Broken != nil && run.Report.Finished() {
		return &Objection{Why: "it makes other tests fail: " + phrase.List(run.Broken)}
	}
	traced := run.Report
	if traced.Status == testrun.Failed {
		f, err := task.Lab.Trace(ctx, tests, traced, true)
		if err != nil {
			return err
		}
		traced = f.Traced
	}
	report := Report{Text: bug, Suspects: task.Suspects()}
	if why := report.Objection(traced, tests.Added()); why != "" {
		return &Objection{Why: why, Output: run.Report.Text(outputBytes)}
	}
	return nil
}
