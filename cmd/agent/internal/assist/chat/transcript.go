package chat

import (
	"cmp"
	"slices"

	"countersign/cmd/agent/internal/assist/model"
)

const (
	// Code runs to about 0.3 tokens a byte. Until the server has counted, the
	// guess errs on the high side.
	guessTokensPerByte = 0.36
	shortened          = `{"status":"success","note":"this old result was dropped to save room; call again if you need it"}`
	cutResult          = `{"status":"error","error_message":"this result did not fit the context; ask for less at a time"}`
)

// A transcript is the messages of one exchange with the model.
type transcript struct {
	messages  []model.Message
	calls     map[string]int // how often each call has been made in this turn
	turnStart int            // the message that opened this turn
	// tokensPerByte is what the server last counted, or 0 before it has.
	tokensPerByte float64
}

func (t *transcript) add(role, content string) {
	// Some chat templates refuse two messages of the user's in a row.
	last := len(t.messages) - 1
	followsUser := last >= 0 && t.messages[last].Role == model.User
	if role == model.User && followsUser {
		t.messages[last].Content += "\n\n" + content
		return
	}
	t.messages = append(t.messages, model.Message{Role: role, Content: content})
}

func (t *transcript) bytes(specs []model.Spec) int {
	return model.Request{Messages: t.messages, Tools: specs}.Bytes()
}

func (t *transcript) rate() float64 { return cmp.Or(t.tokensPerByte, guessTokensPerByte) }

func (t *transcript) tokens(specs []model.Spec) int {
	return int(float64(t.bytes(specs)) * t.rate())
}

// calibrate learns from the server's count of the prompt. It keeps a floor, as
// some servers leave out what they had cached.
func (t *transcript) calibrate(specs []model.Spec, counted int) {
	if counted > 0 {
		t.tokensPerByte = max(1.1*float64(counted)/float64(t.bytes(specs)), 0.28)
	}
}

// fit shortens the transcript if it needs more than room tokens, and reports
// whether it did. It then frees a good deal at once, since each change costs
// the server its cache.
func (c *Chat) fit(t *transcript, specs []model.Spec, room int) bool {
	size := t.bytes(specs)
	over := func(limit int) bool { return int(float64(size)*t.rate()) > limit }
	if !over(room) {
		return false
	}
	latest := len(t.messages)
	for latest > 0 && t.messages[latest-1].Role == model.Tool {
		latest--
	}
	results := 0
	replace := func(m *model.Message, with string) {
		if m.Role == model.Tool && len(m.Content) > 2*len(with) {
			size -= len(m.Content) - len(with)
			m.Content = with
			results++
		}
	}
	for i := 0; i < latest && over(room*2/3); i++ {
		replace(&t.messages[i], shortened)
	}
	turns := 0
	for over(room) && t.dropOldestTurn() {
		size = t.bytes(specs)
		turns++
	}
	for i := len(t.messages) - 1; i > 0 && over(room); i-- {
		replace(&t.messages[i], cutResult)
	}
	if results > 0 {
		c.Progress.Notice("shortened %d tool result(s) to fit the model's context of %d tokens", results, c.Info.Context)
	}
	if turns > 0 {
		c.Progress.Notice("dropped the oldest %d turn(s) to fit the model's context of %d tokens", turns, c.Info.Context)
	}
	return results+turns > 0
}

// dropOldestTurn drops all between the system prompt and the user's second
// message, unless that is part of the turn under way.
func (t *transcript) dropOldestTurn() bool {
	for i := 2; i <= t.turnStart && i < len(t.messages); i++ {
		if t.messages[i].Role == model.User {
			t.messages = slices.Delete(t.messages, 1, i)
			t.turnStart -= i - 1
			return true
		}
	}
	return false
}
