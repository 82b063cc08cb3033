package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
	"countersign/cmd/agent/internal/trial/screen"
)

// TestWorkers screens edits with the real tools, on the projects in testdata/workers.
// The lines at the top of each archive are:
//
//	needs TOOL                 skip without it
//	file NAME                  the file that is edited
//	edit OLD => NEW => WANT    what is found of that edit; \n is a line break
//	cold WHY                   the workers are not used
func TestWorkers(t *testing.T) {
	files, _ := filepath.Glob("testdata/workers/*.txtar")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			screenAll(t, archive)
		})
	}
}

type editRunner struct {
	*sandbox.Sandbox
	suite     *testrun.Suite
	freshRuns atomic.Int32
}

func (r *editRunner) Fresh(ctx context.Context, path, text string, only []testrun.Test, _ time.Duration) (*testrun.Report, error) {
	r.freshRuns.Add(1)
	return r.suite.Run(ctx, r.Sandbox, testrun.Request{Patch: []sandbox.File{{Path: path, Bytes: []byte(text)}}, Only: only})
}

func (r *editRunner) Worker(tests []testrun.Test) (*worker.Plan, []testrun.Test) {
	plan, own := r.suite.Worker(nil, tests)
	if plan != nil {
		plan.LeastTime *= 10 // the machine may be busy
	}
	return plan, own
}

func screenAll(t *testing.T, archive *txtar.Archive) {
	files, setting := testproject.Files{}, map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	var edits []screen.Edit
	var wants []string
	for line := range strings.Lines(string(archive.Comment)) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if setting[verb] = rest; verb == "edit" {
			parts, text := strings.Split(strings.ReplaceAll(rest, `\n`, "\n"), " => "), files[setting["file"]]
			edits = append(edits, screen.Edit{Path: setting["file"], Before: text, After: strings.ReplaceAll(text, parts[0], parts[1])})
			wants = append(wants, parts[2])
		}
	}
	ws := testproject.Open(t, files)
	runner := &editRunner{Sandbox: confine(t, ws, need(t, setting["needs"], ws.Dir())...)}
	var err error
	if runner.suite, err = project(ws).Detect(); err != nil {
		t.Fatal(err)
	}
	failure := run(t, runner.suite, runner.Sandbox, testrun.Request{})
	if failure.Status == testrun.MissingProgram {
		t.Skip(failure.Output)
	}
	s := screen.New(runner, failure, slices.DeleteFunc(slices.Clone(failure.Tests), func(t testrun.Test) bool { return t.Outcome != testrun.Pass }))
	defer s.Close()
	why := ""
	s.Disagreed = func(reason string) { why = reason }
	findings, err := s.Screen(t.Context(), edits)
	asExpected := why == setting["cold"] && (runner.freshRuns.Load() == 0) == (why == "")
	if err != nil || !asExpected {
		t.Fatalf("%v, after %d fresh runs, since %q\n%s", err, runner.freshRuns.Load(), why, account(failure))
	}
	for i, finding := range findings {
		if got := describe(t, s, edits[i], finding); got != wants[i] {
			t.Errorf("edit %d: %s, want %s", i+1, got, wants[i])
		}
	}
	if onDisk, _ := os.ReadFile(filepath.Join(ws.Dir(), setting["file"])); string(onDisk) != files[setting["file"]] {
		t.Error("the workspace has changed")
	}
}

func describe(t *testing.T, s *screen.Screener, edit screen.Edit, finding screen.Finding) string {
	if finding.NeedsFresh {
		return "fresh"
	}
	if finding.Outcome != screen.Mends {
		return []string{"untried", "same", "different", "closer", "mends", "unbuilt", "slow"}[finding.Outcome]
	}
	switch effects, err := s.Vet(t.Context(), []screen.Edit{edit}); {
	case err != nil:
		return fmt.Sprint(err)
	case effects[0].Breaks:
		return "breaks"
	case effects[0].Retyped:
		return "retypes"
	case effects[0].Changed > 0:
		return "changes"
	}
	return "mends"
}
