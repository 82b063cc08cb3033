package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/internal/state"
	"countersign/proposal"
)

// stage plays a model's replies.
type stage struct {
	tools.Tester
	chat.Model
	replies []model.Reply
	calls   int
	asked   [][]model.Message
}

func (*stage) Scopes() []string { return []string{trial.All} }

func (s *stage) Chat(_ context.Context, req model.Request) (model.Reply, error) {
	s.asked = append(s.asked, slices.Clone(req.Messages))
	s.calls++
	return s.replies[min(s.calls, len(s.replies))-1], nil
}

// judge gives a draft its verdict by the words in it.
func judge(d engine.Draft) (*trial.TriedPatch, error) {
	text, tried := d.Files()[0].NewText, &trial.TriedPatch{Draft: d.Draft}
	tried.Verdict, tried.Report = proposal.NoChange, &testrun.Report{Status: testrun.Failed}
	if strings.Contains(text, "right") {
		tried.Verdict = proposal.Passes
	} else if strings.Contains(text, "better") {
		tried.Verdict, tried.Progress = proposal.Improves, true
	}
	return tried, nil
}

func newChat(t *testing.T, replies ...model.Reply) (*chat.Chat, *stage) {
	ws := testproject.Open(t, testproject.Files{"a.py": "def f():\n    return 1\n"})
	st, err := state.Open(t.TempDir(), ws.Dir())
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{replies: replies}
	box := &tools.Toolbox{
		Workspace: ws, Tester: s, Limit: 3500, Audit: audit.Log{Path: st.AuditLog()},
		Guard: &trial.Guard{Workspace: ws, Config: &config.Config{}, Controls: func(string) bool { return false }},
	}
	return &chat.Chat{Model: s, Info: model.Info{Context: 4096, Tools: true}, Tools: box, State: st, MaxSteps: 10}, s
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
		outcome string
		calls   int
	}{
		"a right patch":            {[]model.Reply{code("", "right")}, "passes", 1},
		"a patch beside giving up": {[]model.Reply{code("GIVE UP: or not.", "right")}, "passes", 1},
		"a wrong one beside it":    {[]model.Reply{code("GIVE UP: no.", "2")}, "gave up", 1},
		"a patch that helps":       {[]model.Reply{code("", "2"), code("", "better")}, "improves", 2},
		"three misses":             {[]model.Reply{code("", "2"), {}, {Text: "No code."}, code("", "right")}, "stuck", 3},
		"the same reply":           {[]model.Reply{code("", "2")}, "stuck", 2},
		"half a reply":             {[]model.Reply{{Text: code("", "right").Text, Truncated: true}}, "stuck", 3},
		"the same call":            {[]model.Reply{reads(`{"relative_path":"a.py"}`)}, "stuck", 3},
	} {
		talk, s := newChat(t, c.replies...)
		failing := testrun.Test{Name: "t", Outcome: testrun.Fail, Frames: []testrun.Place{{Path: "a.py", Line: 2}}}
		found := locate.Gather(t.Context(), talk.Tools.Workspace, &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failing}}, locate.Options{})
		task, outcome := &engine.Task{Failure: &failure.Failure{Evidence: found}, Asking: t.Context()}, "stuck"
		err := engine.Drive(t.Context(), &Engine{Chat: talk}, task, func(_ context.Context, d engine.Draft) (*trial.TriedPatch, error) {
			tried, err := judge(d)
			if tried.Helps() {
				outcome = string(tried.Verdict)
			}
			return tried, err
		})
		if _, gaveUp := errors.AsType[*engine.Surrender](err); gaveUp {
			outcome, err = "gave up", nil
		}
		wentAsExpected := outcome == c.outcome && s.calls == c.calls
		if err != nil || !wentAsExpected {
			t.Errorf("%s: %s, %v, after %d calls", name, outcome, err, s.calls)
		}
	}
}

func TestTheFirstMissAddsSuspectsAtTheEndIfThereIsRoom(t *testing.T) {
	var source, calls strings.Builder
	for i := range 12 {
		fmt.Fprintf(&source, "def g%d(n):\n%s    return n\n\n", i, strings.Repeat("    n = n + len('some words to fill a line')\n", 20))
		fmt.Fprintf(&calls, "g%d(1), ", i)
	}
	for size, widens := range map[int]bool{16384: true, 8192: false} {
		talk, s := newChat(t, code("", "2"), code("", "3"), code("", "4"))
		talk.Info.Context = size
		testproject.Write(t, talk.Tools.Workspace.Dir(), testproject.Files{"b.py": source.String(), "test_b.py": "def test_it():\n    assert [f(), " + calls.String() + "]\n"})
		failing := testrun.Test{Name: "test_it", Short: "test_it", Outcome: testrun.Fail, Place: testrun.Place{Path: "test_b.py", Line: 2}}
		found := locate.Gather(t.Context(), talk.Tools.Workspace, &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failing}}, locate.Options{})
		task := &engine.Task{Failure: &failure.Failure{Evidence: found}, Asking: t.Context()}
		err := engine.Drive(t.Context(), &Engine{Chat: talk}, task, func(_ context.Context, d engine.Draft) (*trial.TriedPatch, error) { return judge(d) })
		if err != nil || len(s.asked) != 3 {
			t.Fatalf("%d calls, %v", len(s.asked), err)
		}
		hasCode := func(call int) bool { return strings.Contains(s.asked[call][len(s.asked[call])-1].Content, "def g") }
		keepsPrefix := s.asked[1][1].Content == s.asked[0][1].Content
		if !keepsPrefix || hasCode(1) != widens || hasCode(2) {
			t.Errorf("with a context of %d, the last request is %v", size, s.asked[2])
		}
	}
}

func TestAFunctionThatChangesNothingIsTriedInItsTwinsPlace(t *testing.T) {
	talk, _ := newChat(t)
	testproject.Write(t, talk.Tools.Workspace.Dir(), testproject.Files{"b.py": "right = 0\n\n\ndef f():\n    print()\n    return 3\n"})
	r := blockReader{Chat: talk, offer: judge, shown: []locate.Excerpt{{Path: "a.py", Name: "f", Line: 1, EndLine: 2}, {Path: "b.py", Name: "f", Line: 4, EndLine: 6}}}
	blocks, prose := reply.Blocks(code("", "1 + 1").Text)
	tried, _, err := r.offerBlocks(t.Context(), blocks, prose)
	if err != nil {
		t.Fatal(err)
	}
	if !tried.Achieved() || tried.Draft.Summary() != "b.py +1 -2" {
		t.Errorf("got %+v", tried)
	}
}

func TestRationaleIn(t *testing.T) {
	for prose, want := range map[string]string{
		"It floors. Here is the fix:\n\nThat is all.": "It floors.",
		"":           "The model gave no reason.",
		"It floors.": "It floors.",
	} {
		if got := rationaleIn(prose); got != want {
			t.Errorf("%q: got %q", prose, got)
		}
	}
}
