package chat

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/state"
	"countersign/proposal"
)

// stage plays a model's replies, and judges its drafts by their last line.
type stage struct {
	tools.Tester
	line.Model
	replies  []model.Reply
	requests []model.Request
}

func (*stage) Scopes() []string                   { return []string{trial.All} }
func (*stage) PendingDraft() (draft.Draft, error) { return draft.Draft{}, nil }

func (s *stage) Chat(_ context.Context, req model.Request) (model.Reply, error) {
	s.requests = append(s.requests, req)
	return s.replies[min(len(s.requests), len(s.replies))-1], nil
}

func (*stage) Submit(_ context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	text, tried := patch.Files()[0].NewText, &trial.TriedPatch{Draft: patch}
	tried.Verdict, tried.Report = proposal.NoChange, &testrun.Report{Status: testrun.Failed}
	if strings.Contains(text, "right") {
		tried.Verdict = proposal.Passes
	} else if strings.Contains(text, "better") {
		tried.Verdict, tried.Progress = proposal.Improves, true
	}
	return tried, nil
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
	screen := console.New(cli.Streams{In: strings.NewReader(""), Out: io.Discard, Err: io.Discard}, false)
	box := &tools.Toolbox{
		Workspace: ws, Tester: s, Proposer: s, Console: screen, Limit: 3500, Audit: audit.Log{Path: st.AuditLog()},
		Guard: &trial.Guard{Workspace: ws, Config: &config.Config{}, Controls: func(string) bool { return false }},
	}
	return &Chat{Model: s, Info: model.Info{Context: 4096, Tools: true}, Tools: box, Console: screen, State: st, MaxSteps: 10}, s
}

func code(prose, value string) model.Reply {
	return model.Reply{Text: prose + "\n```python\ndef f():\n    return " + value + "\n```"}
}

func reads(arguments string) model.Reply {
	return model.Reply{Calls: []model.Call{{Name: "read_file", Arguments: json.RawMessage(arguments)}}}
}

func TestHowAnAttemptEnds(t *testing.T) {
	for name, c := range map[string]struct {
		replies []model.Reply
		outcome Outcome
		calls   int
	}{
		"a right patch":            {[]model.Reply{code("", "right")}, Achieved, 1},
		"a patch beside giving up": {[]model.Reply{code("GIVE UP: or not.", "right")}, Achieved, 1},
		"a wrong one beside it":    {[]model.Reply{code("GIVE UP: no.", "2")}, GaveUp, 1},
		"a patch that helps":       {[]model.Reply{code("", "2"), code("", "better")}, Improved, 2},
		"three misses":             {[]model.Reply{code("", "2"), {}, {Text: "No code."}, code("", "right")}, Stuck, 3},
		"the same reply":           {[]model.Reply{code("", "2")}, Stuck, 2},
		"half a reply":             {[]model.Reply{{Text: code("", "right").Text, Truncated: true}}, Stuck, 3},
		"the same call":            {[]model.Reply{reads(`{"relative_path":"a.py"}`)}, Stuck, 3},
	} {
		chat, s := newChat(t, c.replies...)
		failure := testrun.Test{Name: "t", Outcome: testrun.Fail, Frames: []testrun.Place{{Path: "a.py", Line: 2}}}
		found := locate.Gather(t.Context(), chat.Tools.Workspace, &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failure}}, locate.Options{})
		if end, err := chat.Attempt(t.Context(), Task{Evidence: found}); err != nil || end.Outcome != c.outcome || len(s.requests) != c.calls {
			t.Errorf("%s: %+v, %v, after %d calls", name, end, err, len(s.requests))
		}
	}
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
	if n, id, err := chat.Resume(); n != 5 || id != "an ID" || err != nil || chat.Tools.Guard.Seen()["a.py"] == "" {
		t.Errorf("got %d messages, %q, %v, having seen %v", n, id, err, chat.Tools.Guard.Seen())
	}
}

func TestAFunctionThatChangesNothingIsTriedInItsTwinsPlace(t *testing.T) {
	chat, _ := newChat(t)
	testproject.Write(t, chat.Tools.Workspace.Dir(), testproject.Files{"b.py": "right = 0\n\n\ndef f():\n    print()\n    return 3\n"})
	a := &attempt{Chat: chat, shown: []locate.Excerpt{{Path: "a.py", Name: "f", Line: 1, EndLine: 2}, {Path: "b.py", Name: "f", Line: 4, EndLine: 6}}}
	blocks, prose := reply.Blocks(code("", "1 + 1").Text)
	if tried, _, err := a.submit(t.Context(), blocks, prose); err != nil || !tried.Achieved() || tried.Draft.Summary() != "b.py +1 -2" {
		t.Errorf("got %+v, %v", tried, err)
	}
}
