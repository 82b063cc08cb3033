// Package function asks a model for the whole corrected function, and works its reply into
// a draft. The prompts are text files beside it.
package function

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
)

// accountBytes is how much the model is told of a trial that failed.
const accountBytes = 900

// A Form is the way in which a model is asked to give its fix. It is understood in either.
type Form string

// The forms.
const (
	Code  Form = "code"  // the whole corrected function, in a code block
	Tools Form = "tools" // a call of propose_patch
)

// An Engine serves one fix. Each call of Drafts is one attempt, which comes to the next page of suspects.
type Engine struct {
	Chat *chat.Chat
	Form Form
	// FormCounts says that the goal may be about spacing, comments or quotes.
	FormCounts bool

	pages map[*failure.Failure]int // how many times the page of each failure's evidence has been turned
}

// Drafts implements engine.Engine. It ends with an *engine.Surrender if the model gives up.
func (e *Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		if e.pages == nil {
			e.pages = map[*failure.Failure]int{}
		}
		err := e.attempt(ctx, task, offer)
		if errors.Is(err, model.ErrNoTools) && e.Chat.Info.Tools {
			e.Chat.Info.Tools = false // the server's list of what the model can do was wrong
			err = e.attempt(ctx, task, offer)
		}
		if !e.Chat.CanWiden() { // else a miss has turned the page
			e.pages[task.Failure]++
		}
		if errors.Is(err, chat.ErrRepeats) {
			return nil
		}
		return err
	})
}

func (e *Engine) attempt(ctx context.Context, task *engine.Task, offer engine.Offer) error {
	if !e.Chat.HasCallsLeft() {
		return chat.ErrNoCallsLeft
	}
	news, told := e.Chat.FixNews()
	exchange, shown, err := e.begin(task, news)
	if err != nil {
		return err
	}
	reader := blockReader{Chat: e.Chat, base: task.Draft, shown: shown, formCounts: e.FormCounts, offer: offer}
	a := &attempt{Attempt: exchange, blockReader: reader, engine: e, task: task}
	a.Options.Watch = func(answer string) error { return a.watch(ctx, answer) }
	err = a.run(ctx, task.Asking)
	if e.Chat.Usage.PromptTokens > 0 || err == nil {
		told()
	}
	return err
}

// An attempt is one exchange with the model.
type attempt struct {
	*chat.Attempt
	blockReader

	engine    *Engine
	task      *engine.Task
	hasMissed bool
}

// moreCode returns further suspects after the first miss, and otherwise "".
func (a *attempt) moreCode() (string, error) {
	if a.hasMissed {
		return "", nil
	}
	a.hasMissed = true
	text, shown, err := a.engine.widen(a.task)
	if shown != nil {
		a.shown = slices.Concat(a.shown, shown)
		a.Options.MaxTokens = replyTokens(a.shown)
		a.Reminder, _ = a.engine.chooseForm(a.task, a.shown, false)
	}
	return text, err
}

// run goes on until a draft mends something, or the model gets nowhere.
func (a *attempt) run(ctx, asking context.Context) error {
	for {
		answer, ok, err := a.Next(asking)
		if !ok {
			return err
		}
		use := a.useText
		if answer.Calls != nil {
			use = a.useCalls
		}
		if ended, err := use(ctx, answer); ended || err != nil {
			return err
		}
	}
}

// watch stops a reply that runs away. One that has only quoted the old code so far may go on to the fix.
func (a *attempt) watch(ctx context.Context, answer string) error {
	var blocks []reply.Block
	if a.engine.Chat.IsLaptopSized() { // A large model's second thoughts may be right. A small one's seldom end.
		var again bool
		if blocks, again = reply.TakenBack(answer); again {
			return model.ErrEnough
		}
	}
	if blocks == nil {
		blocks = reply.RunsOn(answer)
	}
	if blocks != nil {
		merged, err := reply.Merge(ctx, a.base, a.scope(), blocks)
		if err == nil && merged.Drafts[0].Key() != a.base.Key() {
			return model.ErrEnough
		}
	}
	if reply.GoesInCircles(answer) {
		return model.ErrRepeating
	}
	return nil
}

func (a *attempt) useCalls(ctx context.Context, answer model.Reply) (ended bool, err error) {
	box := a.Tools.Offering(a.base, func(_ context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
		return a.offer(engine.Draft{Draft: patch})
	})
	results, err := a.Act(ctx, box, answer.Calls)
	return endsAttempt(tools.TriedIn(results)), err
}

// useText acts on a reply in words and code. What the tests say of its patch outweighs its words.
func (a *attempt) useText(ctx context.Context, answer model.Reply) (ended bool, err error) {
	blocks, prose := reply.Blocks(answer.Text)
	if blocks == nil && chat.SurrenderIn(prose, false) == nil {
		blocks = reply.InWords(prose)
	}
	tried, unused, refusal := a.offerBlocks(ctx, blocks, prose)
	if endsAttempt(tried) {
		return true, nil
	}
	if ctx.Err() != nil || errors.Is(refusal, trial.ErrChanged) {
		return true, cmp.Or(ctx.Err(), refusal)
	}
	if surrender := chat.SurrenderIn(prose, blocks != nil); surrender != nil {
		return true, surrender
	}
	if refusal == nil {
		return false, a.askAgain(tools.Account(tried, accountBytes)+unused, "Try something else. ")
	}
	a.Progress.Step("model", "not used: "+advice.Cause(refusal))
	if err := a.Tools.Audit.Write(audit.Entry{Event: "refused", Detail: advice.Cause(refusal)}); err != nil {
		return true, err
	}
	return false, a.askAgain("That was not used: "+refusal.Error()+"."+unused, "")
}

// askAgain tells the model of a miss. Further suspects go between the complaint and the prompting.
func (a *attempt) askAgain(complaint, prompting string) error {
	more, err := a.moreCode()
	a.Retry(complaint + "\n" + more + prompting)
	return err
}

// endsAttempt reports whether a tried patch, which may be nil, leaves no more to ask on this page.
func endsAttempt(tried *trial.TriedPatch) bool {
	if tried == nil {
		return false
	}
	return tried.Helps() || tried.Repeat
}
