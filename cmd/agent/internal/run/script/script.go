// Package script runs every command of a test script, even after one has failed.
//
// A shell stops "unit && integration" at the first failure. The tests behind it would
// then have no outcome, and a patch could break them unseen. The commands share one
// job, since a later one may need what an earlier one has built.
package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
)

// HelperName starts Run in the sandbox.
const HelperName = "--countersign-script"

const (
	planFile    = "script.json"
	endingsFile = "script-endings.jsonl"
	// maxOutput is how much of one command's output is kept.
	maxOutput = 1 << 20
)

// A Command is one command of a script.
type Command struct {
	Line  string
	Shell string   // the shell that runs the line; "" is the system's
	Dir   string   // relative to the workspace's root
	Env   []string `json:"-"`
	// Builds says that later commands need its output, so a failure ends the script.
	Builds bool
}

// An Ending is what one command did.
type Ending struct {
	ExitCode int
	Output   string
	// Watched is the size of the watched file when the command ended.
	Watched int
}

type plan struct {
	Commands []Command
	Watched  string
}

// Into makes a job run the commands. Watched names a file of the scratch folder to which
// they may append.
func Into(job sandbox.Job, commands []Command, watched string) sandbox.Job {
	if job.Helpers == nil {
		job.Helpers = map[string][]byte{}
	}
	job.Helpers[planFile], _ = json.Marshal(plan{commands, watched}) // it has only strings and flags
	job.Uses = job.Argv[0]
	job.Argv = []string{sandbox.Self, HelperName, sandbox.Scratch}
	job.Collect = append(job.Collect, sandbox.Scratch+"/"+endingsFile)
	// The sandbox rewrites paths in a job's variables, so those of each command travel there.
	for i, command := range commands {
		for _, entry := range command.Env {
			job.Env = append(job.Env, variablePrefix(i)+entry)
		}
	}
	return job
}

const anyVariablePrefix = "COUNTERSIGN_COMMAND_"

func variablePrefix(i int) string { return fmt.Sprintf("%s%d_", anyVariablePrefix, i) }

// Endings returns those of the commands that came to their end, in order.
func Endings(result sandbox.Result) (endings []Ending) {
	for line := range bytes.Lines(result.Files[sandbox.Scratch+"/"+endingsFile]) {
		var ending Ending
		if json.Unmarshal(line, &ending) != nil {
			break // cut short by the end of the run
		}
		endings = append(endings, ending)
	}
	return endings
}

// Run is the helper. Its argument is the scratch folder.
func Run(args []string) error {
	scratch := args[0]
	var p plan
	data, err := os.ReadFile(filepath.Join(scratch, planFile))
	if err := errors.Join(err, json.Unmarshal(data, &p)); err != nil {
		return err
	}
	endings, err := os.Create(filepath.Join(scratch, endingsFile))
	if err != nil {
		return err
	}
	defer endings.Close()
	for i, command := range p.Commands {
		ending := command.run(environmentOf(i))
		if info, err := os.Stat(filepath.Join(scratch, p.Watched)); err == nil {
			ending.Watched = int(info.Size())
		}
		if err := json.NewEncoder(endings).Encode(ending); err != nil {
			return err
		}
		if command.Builds && ending.ExitCode != 0 {
			break
		}
	}
	return nil
}

// environmentOf returns the job's variables, and then the command's own.
func environmentOf(i int) []string {
	var shared, own []string
	for _, entry := range os.Environ() {
		if rest, isOwn := strings.CutPrefix(entry, variablePrefix(i)); isOwn {
			own = append(own, rest)
		} else if !strings.HasPrefix(entry, anyVariablePrefix) {
			shared = append(shared, entry)
		}
	}
	return append(shared, own...)
}

func (c Command) run(env []string) Ending {
	const notStarted = 127 // the exit code that a shell gives
	var output head
	cmd := shellCommand(c.Shell, c.Line)
	cmd.Dir = c.Dir
	cmd.Env = env
	cmd.Stdout = io.MultiWriter(os.Stdout, &output)
	cmd.Stderr = cmd.Stdout
	// A command may leave a server running for the next, which keeps the pipe open.
	cmd.WaitDelay = 200 * time.Millisecond
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Ending{ExitCode: notStarted, Output: err.Error()}
	}
	return Ending{ExitCode: cmd.ProcessState.ExitCode(), Output: string(output)}
}

// A head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutput-len(*h))]...)
	return len(p), nil
}
