package chat

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/internal/state"
)

// stage plays a model's replies.
type stage struct {
	tools.Tester
	Model
	tools.Proposer
	replies  []model.Reply
	requests []model.Request
}

func (*stage) LatestDraft() (draft.Draft, error) { return draft.Draft{}, nil }

func (*stage) Scopes() []string { return []string{trial.All} }

func (s *stage) Chat(_ context.Context, req model.Request) (model.Reply, error) {
	s.requests = append(s.requests, req)
	return s.replies[min(len(s.requests), len(s.replies))-1], nil
}

func (s *stage) lastMessage() string {
	messages := s.requests[len(s.requests)-1].Messages
	return messages[len(messages)-1].Content
}

func newChat(t *testing.T, replies ...model.Reply) (*Chat, *stage) {
	ws := testproject.Open(t, testproject.Files{"a.py": "def f():\n    return 1\n", "big.txt": strings.Repeat("words on a line\n", 2000)})
	st, err := state.Open(t.TempDir(), ws.Dir())
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{replies: replies}
	box := &tools.Toolbox{
		Workspace: ws, Tester: s, Proposer: s, Limit: 3500, Audit: audit.Log{Path: st.AuditLog()},
		Guard: &trial.Guard{Workspace: ws, Config: &config.Config{}, Controls: func(string) bool { return false }},
	}
	return &Chat{Model: s, Info: model.Info{Context: 4096, Tools: true}, Tools: box, State: st, MaxSteps: 10}, s
}

func reads(arguments string) model.Reply {
	return model.Reply{Calls: []model.Call{{Name: "read_file", Arguments: json.RawMessage(arguments)}}}
}

func TestATurnIsBounded(t *testing.T) {
	chat, s := newChat(t, reads(`{"relative_path":"a.py"}`), reads(`{"relative_path":"a.py","limit":1}`), reads(`{"relative_path":"a.py","limit":2}`))
	chat.MaxSteps = 3
	if err := chat.Turn(t.Context(), "Why?"); !errors.Is(err, ErrNoCallsLeft) || len(s.requests) != 3 {
		t.Errorf("got %v after %d calls", err, len(s.requests))
	}
}

func TestOldResultsGiveWayFirst(t *testing.T) {
	chat, s := newChat(t, reads(`{"relative_path":"big.txt"}`), reads(`{"relative_path":"big.txt","offset":400}`), model.Reply{Text: "Done."})
	if err := chat.Turn(t.Context(), "Read it."); err != nil {
		t.Fatal(err)
	}
	if first := s.requests[2].Messages[3]; first.Content != shortened || !strings.Contains(s.lastMessage(), "words on a line") {
		t.Errorf("the first result is %.80q, and the last %.80q", first.Content, s.lastMessage())
	}
}

func TestASavedConversationGoesOn(t *testing.T) {
	chat, _ := newChat(t, reads(`{"relative_path":"a.py"}`), model.Reply{Text: "One."})
	if err := errors.Join(chat.Turn(t.Context(), "Why?"), chat.Save("an ID")); err != nil {
		t.Fatal(err)
	}
	chat.Clear()
	n, id, err := chat.Resume()
	if err != nil {
		t.Fatal(err)
	}
	if n != 5 || id != "an ID" {
		t.Errorf("got %d messages, and the proposal %q", n, id)
	}
	if seen := chat.Tools.Guard.Seen(); seen["a.py"] == "" {
		t.Errorf("it has seen %v", seen)
	}
}

func TestEveryRequestOfAFixHasTheNewsThoughItIsMarkedAsTold(t *testing.T) {
	chat, _ := newChat(t)
	if err := chat.State.Decide(state.Decision{Proposal: strings.Repeat("a", 64), Outcome: "rejected", Reason: "too broad"}); err != nil {
		t.Fatal(err)
	}
	_, told := chat.FixNews()
	told()
	if news, _ := chat.FixNews(); !strings.Contains(news, "too broad") {
		t.Errorf("the second request has %q", news)
	}
	chat.NewTurn()
	if news, _ := chat.FixNews(); news != "" {
		t.Errorf("the next turn has %q", news)
	}
}
