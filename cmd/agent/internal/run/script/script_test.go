//go:build !windows

package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/sandbox"
)

// runCommands does in a temporary folder what the sandbox does with the commands' job.
func runCommands(t *testing.T, commands ...Command) []Ending {
	t.Helper()
	scratch := t.TempDir()
	t.Chdir(scratch)
	job := Into(sandbox.Job{Argv: []string{"tool"}}, commands, "watched")
	for name, data := range job.Helpers {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, entry := range job.Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	if err := Run([]string{scratch}); err != nil {
		t.Fatal(err)
	}
	endings, err := os.ReadFile(filepath.Base(job.Collect[0]))
	if err != nil {
		t.Fatal(err)
	}
	return Endings(sandbox.Result{Files: map[string][]byte{job.Collect[0]: endings}})
}

func TestCommandsRunAfterAFailure(t *testing.T) {
	got := runCommands(t,
		Command{Line: "echo one >&2; exit 3"},
		Command{Line: "mkdir sub; printf abc >> watched"},
		Command{Line: "printf de >> ../watched; echo three", Dir: "sub"},
	)
	want := []Ending{{ExitCode: 3, Output: "one\n"}, {Watched: 3}, {Output: "three\n", Watched: 5}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFailedBuildEndsTheScript(t *testing.T) {
	got := runCommands(t, Command{Line: "true", Builds: true}, Command{Line: "exit 2", Builds: true}, Command{Line: "true"})
	if !slices.Equal(got, []Ending{{}, {ExitCode: 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestEachCommandHasItsOwnVariables(t *testing.T) {
	t.Setenv("WHO", "job")
	const line = `echo "$WHO$COUNTERSIGN_COMMAND_0_WHO"`
	got := runCommands(t, Command{Line: line, Env: []string{"WHO=first"}}, Command{Line: line})
	if !slices.Equal(got, []Ending{{Output: "first\n"}, {Output: "job\n"}}) {
		t.Errorf("got %v", got)
	}
}

func TestACommandThatCannotStartFailsAsInAShell(t *testing.T) {
	got := runCommands(t, Command{Line: "true", Dir: "absent"})
	if len(got) != 1 || got[0].ExitCode != 127 {
		t.Errorf("got %v", got)
	}
}

func TestAnEndingThatIsCutShortIsLeftOut(t *testing.T) {
	files := map[string][]byte{sandbox.Scratch + "/" + endingsFile: []byte("{\"ExitCode\":1}\n{\"ExitCo")}
	if got := Endings(sandbox.Result{Files: files}); !slices.Equal(got, []Ending{{ExitCode: 1}}) {
		t.Errorf("got %v", got)
	}
}
