package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/tools"
	"countersign/internal/audit"
	"countersign/proposal"
)

// An attempt is one exchange on one set of suspects.
type attempt struct {
	*Loop
	transcript
	task    Task
	request string // how to answer
	options model.Request
	paths   []string    // where a code block may belong, likeliest first
	base    patch.Draft // what has improved things so far
	misses  int
	last    string // the text of the reply before
}

func (l *Loop) newAttempt(task Task, n int, shown []locate.Excerpt) *attempt {
	// Unless it is pointed at a function, a small model rewrites the test.
	suspect := "the code"
	if len(shown) > 0 {
		suspect = cmp.Or(shown[0].Name, shown[0].Path)
	}
	a := &attempt{Loop: l, task: task, request: strings.Replace(strings.TrimSpace(askCode), "SUSPECT", suspect, 1)}
	// Greedy at first. Later attempts need other words than the last.
	a.options = model.Request{MaxTokens: fixTokens, Temperature: 0.4 * float64(n), Think: n > 0}
	// With no code to rewrite, the model must find it first.
	useTools := l.Info.Tools && (task.Form == Tools || len(shown) == 0)
	switch {
	case useTools:
		a.options.Tools, a.request = l.Tools.Specs("read_file", "search_files", "propose_patch"), strings.TrimSpace(askTools)
	case l.Info.Tools:
		a.options.Tools = l.Tools.Specs("read_file", "search_files")
	}
	if !useTools && slices.ContainsFunc(shown, func(e locate.Excerpt) bool { return e.Cut }) {
		a.request += " " + strings.TrimSpace(askCut)
	}
	var places []string
	for _, e := range shown {
		a.paths = append(a.paths, e.Path)
		a.options.MaxTokens = max(a.options.MaxTokens, fixTokens/2+16*(e.EndLine-e.Line))
		places = append(places, fmt.Sprintf("%s:%d-%d", e.Path, e.Line, e.EndLine))
	}
	if len(places) > 3 {
		places = append(places[:3], fmt.Sprintf("and %d more", len(places)-3))
	}
	if places != nil {
		l.Console.Step("read", strings.Join(places, ", "))
	}
	a.add(model.System, strings.TrimSpace(fixPrompt))
	return a
}

func (a *attempt) run(ctx context.Context) (Outcome, string, error) {
	for a.misses < missesAllowed {
		req := a.options
		req.Think = req.Think || a.misses > 0
		reply, err := a.ask(ctx, &a.transcript, req)
		advice := miss(reply, err)
		// A server also ends a stream this way when the model repeats itself.
		if errors.Is(err, model.ErrCutShort) && reply.Text != "" && a.misses == 0 {
			advice = "Your reply broke off, so none of it was used."
		}
		if advice != "" {
			a.missed("an unusable reply", advice)
			continue
		}
		if err != nil {
			return Unfixed, "", err
		}
		if outcome, reason := verdictIn(reply); outcome != Unfixed {
			return outcome, reason, nil
		}
		if reply.Calls == nil && reply.Text == a.last {
			break // telling it again will not help
		}
		a.last = reply.Text
		offer, err := a.use(ctx, reply)
		switch {
		case err != nil:
			return Unfixed, "", err
		case Achieved(offer):
			return Proposed, "", nil
		case offer == nil:
		case offer.Repeat:
			return Unfixed, "", nil
		case offer.Result.Verdict == proposal.Improves && offer.Draft.Key() != a.base.Key():
			a.base = offer.Draft
		default:
			a.misses++
		}
	}
	return Unfixed, "", nil
}

func (a *attempt) missed(what, advice string) {
	a.misses++
	a.Console.Step("model", what)
	a.add(model.User, advice+"\n"+a.request)
}

// use acts on a reply, tells the model what came of it, and returns the offer
// that it led to, if any.
func (a *attempt) use(ctx context.Context, reply model.Reply) (*tools.Offer, error) {
	if reply.Calls == nil {
		return a.useCode(ctx, reply.Text)
	}
	before := len(a.Tools.Desk.Offers())
	results, err := a.act(ctx, &a.transcript, reply.Calls)
	if offers := a.Tools.Desk.Offers(); len(offers) > before {
		return offers[len(offers)-1], err
	}
	if !slices.ContainsFunc(results, func(r tools.Result) bool { return !r.Failed }) {
		a.misses++
	}
	return nil, err
}

func (a *attempt) useCode(ctx context.Context, text string) (*tools.Offer, error) {
	blocks, prose := patch.Blocks(text)
	offer, err := a.submit(ctx, blocks, prose)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, tools.ErrChanged):
		return nil, ErrOutdated
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "; ")
		a.missed("not used: "+cause, "That was not used: "+err.Error()+".")
		return nil, a.Tools.Audit.Write(audit.Entry{Event: "refused", Detail: cause})
	case offer.Result.Verdict == proposal.Improves:
		a.add(model.User, offer.Account(accountBytes)+"\nI keep that change. Now fix what still fails. "+a.request)
	case !Achieved(offer):
		a.add(model.User, offer.Account(accountBytes)+"\nTry something else. "+a.request)
	}
	return offer, nil
}

func (a *attempt) submit(ctx context.Context, blocks []patch.Block, prose string) (*tools.Offer, error) {
	// The model may have read further, or have guessed at a suspect not shown.
	paths := slices.Concat(a.paths, slices.Sorted(maps.Keys(a.Tools.Seen())))
	draft, err := a.base.Merge(a.Tools.Workspace, slices.DeleteFunc(paths, a.protected()), blocks)
	if err != nil {
		return nil, err
	}
	for _, f := range draft.Files() {
		if err := a.Tools.Check(f); err != nil {
			return nil, err
		}
	}
	return a.Tools.Desk.Submit(ctx, draft, rationaleIn(prose))
}

func (a *attempt) protected() func(path string) bool {
	guard := a.Tools.Lab.Guard()
	return func(path string) bool { return !guard.Editable(path) }
}
