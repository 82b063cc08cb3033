package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

type brokenProject struct {
	dir          string
	Runner, Kind string
	Command      []string
	Fix          []struct {
		Path string
		Old  string `json:"old_text"`
		New  string `json:"new_text"`
	}
}

// TestEachRunnerGoesFromRedToGreen takes a case of each runner through agent and
// approve, with the real toolchain and a scripted model.
func TestEachRunnerGoesFromRedToGreen(t *testing.T) {
	byRunner := map[string]brokenProject{}
	paths, _ := filepath.Glob("../fixtures/cases/*/case.json")
	for _, path := range paths {
		c := brokenProject{dir: filepath.Join(filepath.Dir(path), "project")}
		if err := json.Unmarshal([]byte(read(t, path)), &c); err != nil {
			t.Fatal(err)
		}
		if c.Kind != "wrong-test" {
			byRunner[c.Runner] = c
		}
	}
	home, _ := os.UserHomeDir()
	for runner, probe := range map[string][]string{
		"unittest": {"python3", "--version"},
		"pytest":   {"python3", "-m", "pytest", "--version"},
		"go":       {"go", "version"},
		"node":     {"node", "--version"},
		"jest":     {"node", "node_modules/jest/bin/jest.js", "--version"},
		"vitest":   {"node", "node_modules/vitest/vitest.mjs", "--version"},
		"cargo":    {"cargo", "--version"},
		"maven":    {"mvn", "--version"},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			c, ok := byRunner[runner]
			if !ok {
				t.Fatal("there is no case for it")
			}
			check := exec.Command(probe[0], probe[1:]...)
			check.Dir = c.dir
			err := check.Run()
			if runner == "maven" && err == nil {
				_, err = os.Stat(filepath.Join(home, ".m2/repository/org/apache/maven/surefire"))
			}
			if err != nil {
				t.Skipf("%s is not installed, or scripts/prepare-cases.sh has not run", runner)
			}
			redToGreen(t, c)
		})
	}
}

func redToGreen(t *testing.T, c brokenProject) {
	u := newUser(t, c.dir)
	var calls []call
	for _, edit := range c.Fix {
		calls = append(calls, propose(edit.Path, edit.Old, edit.New))
	}
	model := newScripted(reply{Calls: calls})
	server := httptest.NewServer(model)
	defer server.Close()
	out, _ := u.command("agent", "fix", "--json", "--engine", "model", "--unconfined-trials", "--host", server.URL).Output()
	if r := lastEvent(t, out); r.Verdict != "passes" || model.calls() != 1 {
		t.Fatalf("after %d calls:\n%s", model.calls(), out)
	}
	u.must(t, 0, "approve", "--approve")
	u.must(t, 0, c.Command[0], c.Command[1:]...)
}
