package main

import (
	"cmp"
	"fmt"
	"math"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// A reporter tells the user how a turn ended, and what to do next.
type reporter struct {
	*settings
	*parts
	flags   *urfave.Context
	chat    *chat.Chat
	console *console.Console

	began    time.Time // when the turn under way began
	reported bool      // its result event is out
}

// An ending is how a turn ended.
type ending struct {
	outcome string
	patch   *trial.TriedPatch // the proposal that it left pending
	engine  string            // what wrote the patch, if neither the model nor the search did
	tried   int               // how many edits the search tried
	reason  string            // the model's, if it gave up or blamed the test
	err     error
}

// A resultEvent is the last event of a turn. Scripts match its text, so the order
// of its keys is kept: a new one goes before calls, or in alphabetical order.
type resultEvent struct {
	Caveats      []string          `json:"caveats"`
	Effects      []proposal.Effect `json:"effects,omitzero"`
	Calls        int               `json:"calls"`
	Engine       *string           `json:"engine"`
	Error        string            `json:"error,omitempty"`
	Outcome      string            `json:"outcome"`
	PromptTokens int               `json:"prompt_tokens"`
	Proposal     *string           `json:"proposal"`
	Reason       string            `json:"reason,omitempty"`
	ReplyTokens  int               `json:"reply_tokens"`
	Seconds      float64           `json:"seconds"`
	Tried        int               `json:"tried"`
	Verdict      *proposal.Verdict `json:"verdict"`
}

// report prints the result event of a turn.
func (r *reporter) report(e ending) {
	used := r.chat.Usage
	event := resultEvent{
		Caveats: []string{}, Outcome: e.outcome, Reason: e.reason, Tried: e.tried,
		Calls: used.Calls, PromptTokens: used.PromptTokens, ReplyTokens: used.ReplyTokens,
		Seconds: math.Round(time.Since(r.began).Seconds()*1000) / 1000,
	}
	if e.patch != nil {
		event.Proposal = &e.patch.ID
		event.Verdict = &e.patch.Verdict
		event.Engine = new(cmp.Or(e.engine, "model"))
		event.Caveats = append(event.Caveats, e.patch.Caveats...)
		event.Effects = e.patch.Effects
		if e.patch.Searched {
			event.Engine = new("search")
		}
	}
	if e.err != nil {
		event.Error = e.err.Error()
	}
	r.reported = true
	r.console.Event("result", event)
}

// cost returns a phrase such as "1 call, 640 tokens, 4.1 s".
func (r *reporter) cost() string {
	used := r.chat.Usage
	if r.flags.Command.Name == "try" && used.Calls == 0 {
		return fmt.Sprintf("%.1f s", time.Since(r.began).Seconds())
	}
	plural := "s"
	if used.Calls == 1 {
		plural = ""
	}
	return fmt.Sprintf("%d call%s, %d tokens, %.1f s", used.Calls, plural, used.PromptTokens+used.ReplyTokens, time.Since(r.began).Seconds())
}

// announce ends a turn that left a proposal with the next command.
func (r *reporter) announce(tried *trial.TriedPatch) {
	for _, caveat := range tried.Caveats {
		r.console.Say("Caveat: %s", safetext.Line(caveat))
	}
	for _, line := range phrase.Effects(tried.Effects) {
		r.console.Say("%s", line)
	}
	id := proposal.ShortID(tried.ID)
	r.console.Say("\nProposal %s is pending (%s). No files changed.", id, r.cost())
	if tried.FailedCheck != "" {
		r.console.Say("It fails the check %s: its verdict is %s.", safetext.Line(tried.FailedCheck), tried.Verdict)
	} else if tried.Verdict == proposal.NotTested {
		r.console.Say("It could not be judged: its verdict is %s.", tried.Verdict)
	} else if tried.Verdict == proposal.GamesTests {
		r.console.Say("It is no real fix: its verdict is %s.", tried.Verdict)
	} else if !tried.Achieved() {
		r.console.Say("It does not make the tests pass: its verdict is %s.", tried.Verdict)
	}
	if tried.Verdict == proposal.Improves {
		r.sayWhatIsLeft(tried)
	}
	var args []string
	if ids, _ := r.proposer.Store.IDs(""); len(ids) != 1 {
		args = []string{id}
	}
	r.console.Say("Review it with: %s", cli.Command(r.flags, "approve", args...))
}

// sayWhatIsLeft names what a patch mends, and gives the command for the rest.
func (r *reporter) sayWhatIsLeft(tried *trial.TriedPatch) {
	if tried.Fixed != nil {
		r.console.Say("It mends: %s", safetext.Line(phrase.List(tried.Fixed)))
	}
	if command := r.fixCommandFor(tried.Report.OwnFailures()); command != "" {
		r.console.Say("Once it is applied, go on with: %s", command)
	}
}

// fixCommandFor returns the command that takes the first few of the tests as its
// goal, or "" if they cannot be named.
func (r *reporter) fixCommandFor(tests []testrun.Test) string {
	const most = 5
	if len(tests) == 0 || r.goal.Command != nil {
		return ""
	}
	if suite, err := r.tester.Suite(trial.All); err != nil || suite.Name() == testrun.ByExitCode {
		return ""
	}
	args := []string{"fix"}
	for _, test := range tests[:min(len(tests), most)] {
		args = append(args, "--test", test.Name)
	}
	command := safetext.Line(cli.Command(r.flags, "agent", args...))
	if len(tests) > most {
		command += fmt.Sprintf("\nThose are the first %d of %d.", most, len(tests))
	}
	return command
}
