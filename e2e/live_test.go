package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// A result is agent's last event.
type result struct {
	Event, Outcome, Verdict, Proposal string
	Calls                             int
	PromptTokens                      int `json:"prompt_tokens"`
}

func lastEvent(t testing.TB, stdout []byte) result {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(stdout)), "\n")
	var r result
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &r); err != nil || r.Event != "result" {
		t.Fatalf("no result at the end of:\n%s", stdout)
	}
	return r
}

// TestLive needs a real Ollama, such as scripts/real-model.sh serves. A weak
// model may find no fix; whatever it says must be handled cleanly.
func TestLive(t *testing.T) {
	host, name := os.Getenv("COUNTERSIGN_LIVE_HOST"), os.Getenv("COUNTERSIGN_LIVE_MODEL")
	if host == "" || name == "" {
		t.Skip("set COUNTERSIGN_LIVE_HOST and COUNTERSIGN_LIVE_MODEL to run against a real Ollama")
	}
	for _, provider := range []string{"ollama", "openai"} {
		t.Run(provider, func(t *testing.T) {
			u := newUser(t, calculator)
			flags := []string{"--host", host, "--model", name, "--provider", provider}
			u.must(t, 0, "agent", append(flags, "doctor")...)
			out, _ := u.command("agent", append(flags, "fix", "--engine", "model", "--json")...).Output()
			r := lastEvent(t, out)
			t.Logf("%s", out)
			askedModel := r.Calls > 0 && r.PromptTokens > 0
			if r.Outcome == "error" || !askedModel {
				t.Fatalf("the run did not go through: %+v", r)
			}
			if read(t, u.dir, "calculator.py") != read(t, calculator, "calculator.py") {
				t.Fatal("agent changed the file")
			}
			if r.Verdict == "passes" {
				u.must(t, 0, "approve", "--approve")
				u.must(t, 0, python(), "-m", "unittest")
			}
		})
	}
}
