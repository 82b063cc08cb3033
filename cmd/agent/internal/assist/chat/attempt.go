package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
)

const (
	accountBytes  = 900
	missesAllowed = 3 // in one attempt
)

// A Task is a failure for the model to mend.
type Task struct {
	Evidence *locate.Evidence
	Base     draft.Draft // what has helped so far; the evidence has it in place
	Helped   bool        // Base has an earlier change of the model's in it
	Hint     string
	Attempt  int // how many attempts in a row have come to nothing
	Page     int // of the evidence
	// FormCounts says that the goal may be about spacing, comments or quotes.
	FormCounts bool
	// Asking ends when the model is no longer to be waited for. A reply that has
	// come by then is still tried.
	Asking context.Context
}

// An Outcome is how an attempt ended.
type Outcome int

// The outcomes.
const (
	Stuck    Outcome = iota
	Achieved         // a draft is not known to fail
	Improved         // a draft mends more than any before it
	GaveUp
	TestIsWrong
)

// An Ending is an outcome, with the model's words if it gave up or blamed the test.
type Ending struct {
	Outcome Outcome
	Reason  string
}

// An attempt is one exchange on one page of suspects.
type attempt struct {
	*Chat
	transcript
	base       draft.Draft
	request    string // how to answer
	options    model.Request
	shown      []locate.Excerpt // where a code block most likely belongs
	formCounts bool             // as in Task
	misses     int
	last       string // the text of the reply before
}

// Attempt asks the model for drafts, and submits each, until one mends something
// or the model gets nowhere.
func (c *Chat) Attempt(ctx context.Context, task Task) (Ending, error) {
	if c.Usage.Calls >= c.MaxSteps {
		return Ending{}, ErrNoCallsLeft
	}
	c.Tools.Base = task.Base
	defer func() { c.Tools.Base = draft.Draft{} }()
	news, told := News(c.State)
	c.news = cmp.Or(news, c.news)
	a, err := c.newAttempt(task)
	if err != nil {
		return Ending{}, err
	}
	ending, err := a.run(ctx, task.Asking)
	if errors.Is(err, model.ErrNoTools) && c.Info.Tools {
		c.Info.Tools = false // the server's list of what the model can do was wrong
		return c.Attempt(ctx, task)
	}
	if c.Usage.PromptTokens > 0 || err == nil {
		told()
	}
	if errors.Is(err, errRepeats) {
		return ending, nil
	}
	return ending, err
}

func (a *attempt) run(ctx, asking context.Context) (Ending, error) {
	for a.misses < missesAllowed {
		req := a.options
		req.Think = req.Think || a.misses > 0
		answer, err := a.ask(asking, &a.transcript, req)
		complaint := unusable(answer, err)
		// A server also ends a stream this way when the model repeats itself.
		if errors.Is(err, model.ErrCutShort) && answer.Text != "" && a.misses == 0 {
			complaint = "Your reply broke off, so none of it was used."
		}
		if complaint != "" {
			a.missed("an unusable reply", complaint)
			continue
		}
		if err != nil {
			return Ending{}, err
		}
		if answer.Calls == nil && answer.Text == a.last {
			break // telling it again will not help
		}
		a.last = answer.Text
		if ending, ended, err := a.use(ctx, answer); ended || err != nil {
			return ending, err
		}
	}
	return Ending{}, nil
}

// use acts on a reply. What the tests say of its patch outweighs its words.
func (a *attempt) use(ctx context.Context, answer model.Reply) (_ Ending, ended bool, err error) {
	if answer.Calls != nil {
		tried, err := a.useCalls(ctx, answer.Calls)
		ending, ended := endingAfter(tried)
		return ending, ended, err
	}
	blocks, prose := reply.Blocks(answer.Text)
	tried, unused, refusal := a.submit(ctx, blocks, prose)
	if ending, ended := endingAfter(tried); ended {
		return ending, true, nil
	}
	if err := ctx.Err(); err != nil || errors.Is(refusal, trial.ErrChanged) {
		return Ending{}, true, cmp.Or(err, refusal)
	}
	if ending := surrenderIn(prose, blocks != nil); ending.Outcome != Stuck {
		return ending, true, nil
	}
	if refusal != nil {
		a.missed("not used: "+advice.Cause(refusal), "That was not used: "+refusal.Error()+"."+unused)
		return Ending{}, false, a.Tools.Audit.Write(audit.Entry{Event: "refused", Detail: advice.Cause(refusal)})
	}
	a.misses++
	a.add(model.User, tools.Account(tried, accountBytes)+unused+"\nTry something else. "+a.request)
	return Ending{}, false, nil
}

// endingAfter says whether a tried patch, which may be nil, ends the attempt.
func endingAfter(tried *trial.TriedPatch) (_ Ending, ended bool) {
	switch {
	case tried == nil:
		return Ending{}, false
	case tried.Achieved():
		return Ending{Outcome: Achieved}, true
	case tried.Progress:
		return Ending{Outcome: Improved}, true
	}
	return Ending{Outcome: Stuck}, tried.Repeat
}

func (a *attempt) missed(what, complaint string) {
	a.misses++
	a.Console.Step("model", what)
	a.add(model.User, complaint+"\n"+a.request)
}

// useCalls runs a reply's calls, and returns the patch that they led to, if any.
func (a *attempt) useCalls(ctx context.Context, calls []model.Call) (*trial.TriedPatch, error) {
	results, err := a.act(ctx, &a.transcript, calls)
	tried := triedIn(results)
	if tried != nil || !slices.ContainsFunc(results, func(r tools.Result) bool { return !r.Failed }) {
		a.misses++
	}
	return tried, err
}
