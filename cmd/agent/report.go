package main

import (
	"fmt"
	"math"
	"time"

	"countersign/cmd/agent/internal/chat"
	"countersign/cmd/agent/internal/tools"
	"countersign/internal/cli"
	"countersign/proposal"
)

// An ending is how a turn ended.
type ending struct {
	outcome string
	offer   *tools.Offer // the proposal that it left pending
	reason  string       // the model's, if it gave up or blamed the test
	err     error
}

// report prints the result event of a turn.
func (s *session) report(e ending) {
	used := s.loop.Usage
	fields := map[string]any{
		"proposal": nil, "verdict": nil, "engine": nil, "outcome": e.outcome,
		"calls": used.Calls, "prompt_tokens": used.PromptTokens, "reply_tokens": used.ReplyTokens,
		"seconds": math.Round(time.Since(s.began).Seconds()*1000) / 1000,
	}
	if e.offer != nil {
		fields["proposal"], fields["verdict"], fields["engine"] = e.offer.ID, e.offer.Result.Verdict, "model"
		if e.offer.Searched {
			fields["engine"] = "search"
		}
	}
	if e.reason != "" {
		fields["reason"] = e.reason
	}
	if e.err != nil {
		fields["error"] = e.err.Error()
	}
	s.reported = true
	s.console.Event("result", fields)
}

// cost returns a phrase such as "1 call, 640 tokens, 4.1 s".
func (s *session) cost() string {
	used, plural := s.loop.Usage, "s"
	if used.Calls == 1 {
		plural = ""
	}
	return fmt.Sprintf("%d call%s, %d tokens, %.1f s", used.Calls, plural, used.PromptTokens+used.ReplyTokens, time.Since(s.began).Seconds())
}

// announce ends a turn that left a proposal with the next command.
func (s *session) announce(offer *tools.Offer) {
	id := proposal.ShortID(offer.ID)
	s.console.Say("\nProposal %s is pending (%s). No files changed.", id, s.cost())
	if !chat.Achieved(offer) {
		s.console.Say("It does not make the tests pass: its verdict is %s.", offer.Result.Verdict)
	}
	var args []string
	if ids, _ := s.tools.Desk.Store.IDs(""); len(ids) != 1 {
		args = []string{id}
	}
	s.console.Say("Review it with: %s", cli.Command(s.flags, "approve", args...))
}
