package swap

import (
	"context"
	_ "embed" // the prompts
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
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
	oldTokens    = 80
	newTokens    = 160
)

// A question is about one suspect. Every sample starts with the same text, which the server keeps.
type question struct {
	model    chat.Model
	usage    *chat.Usage
	request  string // the failure, and the suspect's code
	failure  string // in one line. Said again at the end, it keeps the model from finding other faults
	name     string // of the suspect
	code     string // all of the suspect
	language string
}

// A sample is one guess at the fix.
type sample struct {
	reason string
	edit   reply.Block
}

// draw has the model fill in a reply, whose other words are written for it:
//
//	The test fails because `NAME` REASON.
//	Replace these lines of `NAME`: OLD with: NEW
//
// It is not ok if a part is empty, if the old lines are not the suspect's, or if the new ones do not end.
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
	if !ended {
		quoted = quoted[:strings.LastIndexByte(quoted, '\n')+1]
	}
	old := trueStart(quoted, q.code)
	if err != nil || old == "" {
		return s, false, err
	}

	text += old + "\n" + fence + "\nwith:\n" + fence + q.language
	replacement, ended, err := q.continuation(ctx, text, newTokens, fence)
	s.edit = reply.Block{Search: new(asLines(old)), Code: asLines(replacement)}
	return s, err == nil && ended && replacement != "", err
}

// trueStart returns the quoted lines for as long as they are the code's, whatever their spacing.
// A small model starts a quote well, and then shortens it or makes it up.
func trueStart(quoted, code string) (start string) {
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	code = squeezed(code)
	for line := range strings.Lines(quoted) {
		if !strings.Contains(code, squeezed(start+line)) {
			break
		}
		start += line
	}
	return strings.TrimRight(start, " \t\r\n")
}

func asLines(code string) string { return strings.TrimLeft(code, "\n") + "\n" }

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
