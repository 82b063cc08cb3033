package chat

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/model"
)

func TestThinkingGetsRoomOnce(t *testing.T) {
	ranOut, answer := model.Reply{Truncated: true, Thought: true, OutOfRoom: true}, model.Reply{Text: "Because."}
	for name, c := range map[string]struct {
		info    model.Info
		think   bool
		replies []model.Reply
		limits  string // of each call, with whether it asks for thinking
		err     error
	}{
		"known to only think":     {model.Info{AlwaysThinks: true}, false, []model.Reply{ranOut}, "12000 true", ErrOutOfRoom},
		"seen to only think":      {model.Info{}, false, []model.Reply{ranOut, answer}, "100 false 12000 true", nil},
		"seen to, and never ends": {model.Info{}, false, []model.Reply{ranOut}, "100 false 12000 true", ErrOutOfRoom},
		"able to stop":            {model.Info{Thinking: true}, true, []model.Reply{ranOut, answer}, "8000 true 100 false", nil},
		"wrongly said to be able": {model.Info{Thinking: true}, true, []model.Reply{ranOut}, "8000 true 100 false", ErrOutOfRoom},
	} {
		chat, s := newChat(t, c.replies...)
		chat.Info = c.info
		chat.Info.Context = 16000
		_, err := chat.ask(t.Context(), &transcript{}, model.Request{MaxTokens: 100, Think: c.think})
		var limits []string
		for _, req := range s.requests {
			limits = append(limits, fmt.Sprint(req.MaxTokens, req.Think))
		}
		if got := strings.Join(limits, " "); got != c.limits || !errors.Is(err, c.err) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestACutPromptIsNoticed(t *testing.T) {
	for _, c := range []struct {
		words, context, counted int
		told                    bool
	}{
		{6000, 2048, 0, true},
		{6000, 16384, 2048, true},
		{6000, 16384, 6500, false},
		{6000, 16384, 20, false},
	} {
		chat, _ := newChat(t, model.Reply{Text: "Fine.", PromptTokens: c.counted})
		chat.Info.Context = c.context
		if err := chat.Turn(t.Context(), strings.Repeat("word ", c.words)); err != nil || chat.toldOfCut != c.told {
			t.Errorf("%+v: got %t, %v", c, chat.toldOfCut, err)
		}
	}
}
