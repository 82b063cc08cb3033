package swap

import (
	"context"
	_ "embed" // the prompts
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/cmd/agent/internal/draft/reply"
)

var (
	//go:embed system.txt
	systemPrompt string
	//go:embed ask.txt
	askPrompt string
)

const (
	temperature = 0.8
	fence       = "```"
)

// How long each part of a sample may be, in tokens.
const (
	reasonTokens = 90
	oldTokens    = 24
	newTokens    = 160
)

// A question is about one suspect. Every sample starts with the same text, which the server keeps.
type question struct {
	model    chat.Model
	usage    *chat.Usage
	request  string   // the failure, and the suspect's code
	failure  string   // in one line. Said again at the end, it keeps the model from finding other faults
	name     string   // of the suspect
	code     []string // all of the suspect
	language string
}

// A sample is one guess at the fix.
type sample struct {
	reason string
	quote  quote
	edit   reply.Block
}

// draw has the model fill in a reply, whose other words are written for it:
//
//	The test fails because `NAME` REASON.
//	Replace these lines of `NAME`: OLD with: NEW
//
// It only begins OLD. It is not ok if a part is empty, if the old lines are not the suspect's, or if the new ones do not end.
func (q *question) draw(ctx context.Context) (s sample, ok bool, err error) {
	name := "`" + q.name + "`"
	text := "The test fails because " + name
	reason, _, err := q.continuation(ctx, text, reasonTokens, ". ", "\n")
	if err != nil || reason == "" {
		return s, false, err
	}
	s.reason = text + strings.TrimRight(reason, ".:") + "."

	text = s.reason + "\n\nReplace these lines of " + name + ":\n" + fence + q.language
	quoted, ended, err := q.continuation(ctx, text, oldTokens, fence)
	begun := linetext.Split(quoted)
	if !ended && len(begun) > 1 {
		begun = begun[:len(begun)-1]
	}
	if s.quote, ok = finishQuote(q.code, begun); err != nil || !ok {
		return s, false, err
	}
	old := linetext.Join(q.code[s.quote.from:s.quote.to])

	stops := []string{fence}
	if landmark := s.quote.landmark(q.code); landmark != "" {
		stops = append(stops, landmark)
	}
	text += "\n" + old + fence + "\nwith:\n" + fence + q.language
	replacement, ended, err := q.continuation(ctx, text, newTokens, stops...)
	s.edit = reply.Block{Search: &old, Code: linetext.Join(linetext.Split(replacement))}
	return s, err == nil && ended && replacement != "", err
}

// continuation returns what the model writes after the start of its reply, up to the first of the stops.
func (q *question) continuation(ctx context.Context, start string, tokens int, stops ...string) (text string, ended bool, err error) {
	ask := strings.NewReplacer("NAME", q.name, "FAILURE", q.failure).Replace(strings.TrimSpace(askPrompt))
	answer, err := q.model.Chat(ctx, model.Request{
		Messages: []model.Message{
			{Role: model.System, Content: strings.TrimSpace(systemPrompt)},
			{Role: model.User, Content: q.request + "\n\n" + ask},
		},
		Start: start, Stop: stops, MaxTokens: tokens, Temperature: temperature,
	})
	// The prompts overlap, so only the longest counts.
	q.usage.PromptTokens = max(q.usage.PromptTokens, answer.PromptTokens)
	q.usage.ReplyTokens += answer.ReplyTokens
	text = strings.TrimPrefix(answer.Text, start)
	ended = !answer.Truncated
	for _, stop := range stops { // a server may ignore them
		if before, _, found := strings.Cut(text, stop); found {
			text, ended = before, true
		}
	}
	return strings.TrimRight(text, " \t\r\n"), ended, err
}
