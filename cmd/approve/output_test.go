package main

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"countersign/internal/cli"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestLostOutputIsAnError(t *testing.T) {
	noUserConfig(t)
	p := newProject(t, map[string]string{"a": "1"})
	p.propose(change("a", "1", "1", "2"))
	wantError := func(args, hint string) {
		t.Helper()
		var errs bytes.Buffer
		code := run(cli.NewStreams(nil, fullDisk{}, &errs), p.args(strings.Fields(args)...))
		if said := errs.String(); code != 1 || !strings.Contains(said, "cannot write to standard output: no space") || !strings.Contains(said, hint) {
			t.Errorf("approve %s exits %d and says %q", args, code, said)
		}
	}
	for _, args := range []string{"", "--json", "--patch", "list", "list --json", "log", "export", "--help", "--version"} {
		wantError(args, "the output is incomplete")
	}
	wantError("--approve", "was applied all the same")
	p.wantFiles(map[string]string{"a": "2"}, "after --approve")
	wantError("undo --json", "was undone all the same")
	p.propose(change("a", "1", "1", "3"))
	wantError("reject", "was rejected all the same")
}
