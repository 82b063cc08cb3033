package chat

import (
	"context"
	_ "embed" // the prompts
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine/bugtest"
	"countersign/cmd/agent/internal/locate"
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
	repeatedReport = 300 // characters, after each miss
	testAttempts   = 2   // each with missesAllowed replies
)

// A TestTask is a bug for which the model is to write a test.
type TestTask struct {
	Report   string
	Evidence *locate.Evidence
	Example  bugtest.Example
	// Try runs a draft's tests. It returns what is wrong with them, and what they printed,
	// or "" if they show the bug.
	Try func(context.Context, draft.Draft) (objection, output string, err error)
}

// WriteTest asks for a test until one shows the bug, which is Achieved, or the model gets nowhere.
func (c *Chat) WriteTest(ctx context.Context, task TestTask) (Ending, error) {
	code, shown := task.Evidence.Code(min(testCodeBytes, c.Info.Context/2))
	ShowPlaces(c.Console, shown)
	// A small model copies the example unless the report comes after it.
	request := fmt.Sprintf("%sThe code that a bug may be in:%s\nThe style of the tests in %s:\n```%s\n%s```\n\nThe bug report:\n%s\n\n%s",
		c.notes(maxFixNotes), code, task.Example.Path, lang.Of(task.Example.Path).Name, task.Example.Code, task.Report, strings.TrimSpace(askTest))
	again := "The report: " + safetext.Cut(task.Report, repeatedReport) + "\n" + strings.TrimSpace(askTest)
	if err := c.logShown(request, append(shown, locate.Excerpt{Path: task.Example.Path})); err != nil {
		return Ending{}, err
	}
	for n := range testAttempts {
		if n > 0 {
			c.Console.Step("model", "starting afresh")
		}
		a := &attempt{Chat: c, request: again, options: model.Request{MaxTokens: testTokens, Temperature: 0.6 * float64(n), Think: n > 0}}
		a.add(model.System, strings.TrimSpace(testPrompt))
		a.add(model.User, request)
		if ending, err := a.writeTest(ctx, task); ending.Outcome != Stuck || err != nil {
			return ending, err
		}
	}
	return Ending{}, nil
}

func (a *attempt) writeTest(ctx context.Context, task TestTask) (Ending, error) {
	for a.misses < missesAllowed {
		answer, err := a.ask(ctx, &a.transcript, a.options)
		if complaint := unusable(answer, err); complaint != "" {
			a.missed("an unusable reply", complaint)
			continue
		}
		if err != nil || answer.Calls == nil && answer.Text == a.last {
			return Ending{}, err
		}
		a.last = answer.Text
		blocks, prose := reply.Blocks(answer.Text)
		if ending := surrenderIn(prose, blocks != nil); ending.Outcome == GaveUp {
			return ending, nil
		}
		patch, err := a.testIn(ctx, task, answer.Calls, blocks)
		if err != nil {
			a.missed("not used: "+advice.Cause(err), "That was not used: "+err.Error()+".")
			continue
		}
		objection, output, err := task.Try(ctx, patch)
		if objection == "" || err != nil {
			return Ending{Outcome: Achieved}, err
		}
		a.missed("its test is not kept: "+objection, "That test is not kept: "+objection+".\n"+safetext.Cut(output, accountBytes))
	}
	return Ending{}, nil
}

// testIn returns the tests of a reply, without any fix that comes with them.
func (a *attempt) testIn(ctx context.Context, task TestTask, calls []model.Call, blocks []reply.Block) (patch draft.Draft, err error) {
	if calls != nil { // no tool is on offer, and none is answered
		last := &a.messages[len(a.messages)-1]
		last.Calls, last.Content = nil, "(a patch)"
		patch, err = a.Tools.DraftOf(ctx, calls)
	} else {
		place := reply.TestPlace{Workspace: a.Tools.Workspace, Path: task.Example.Path, Line: task.Example.Line}
		for _, suspect := range task.Evidence.Suspects() {
			place.UnderTest = append(place.UnderTest, suspect.Name)
		}
		patch, err = reply.NewTest(place, blocks)
	}
	if err != nil {
		return patch, err
	}
	tests, _ := patch.SplitTests()
	for _, f := range tests.Files() {
		if err := a.Tools.Guard.Check(f); err != nil {
			return patch, err
		}
	}
	if len(tests.Files()) == 0 {
		return patch, reply.ErrNoTest
	}
	return draft.Draft{}.Over(tests), nil // without their rationale
}
