package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// smallSource is the most code, in bytes, that a user would hand to aider whole.
const smallSource = 12_000

const aiderTask = "This test fails. Find the cause and fix the code. Do not change the tests."

// aider is the peer. It edits the copy itself, and runs tests with no sandbox.
type aider struct {
	program, extra string
	context        int
}

func (d *aider) register(flags *flag.FlagSet) {
	flags.StringVar(&d.program, "aider", inCache("countersign-aider", "bin", "aider"), "the `program` aider")
	flags.StringVar(&d.extra, "aider-flags", "", "more `flags` for aider, with spaces between")
	flags.IntVar(&d.context, "aider-context", 8192, "the model's context for aider, in `tokens`")
}

func (d *aider) repair(ctx context.Context, a attempt, host, model string) (o outcome, err error) {
	model = "ollama_chat/" + model
	settings := map[string]string{
		// Left to itself, aider sets a new context for each request, and the model is loaded again.
		"model.yml":  fmt.Sprintf("- name: %s\n  use_repo_map: true\n  extra_params:\n    num_ctx: %d\n", model, d.context),
		"model.json": fmt.Sprintf(`{%q: {"max_input_tokens": %d, "litellm_provider": "ollama", "mode": "chat"}}`, model, d.context),
		// Output in the message itself would bring in every file that it names, whatever the size.
		"commands": "/test\n",
		"ignore":   strings.Join(append(dependencyFolders(), ".aider*", "__pycache__"), "\n"),
	}
	if err := writeFiles(a.private, settings); err != nil {
		return o, err
	}
	// Aider maps only what git tracks.
	for _, args := range [][]string{{"init"}, {"add", "--all"}, {"commit", "--message", "Start"}} {
		if _, err := a.git(ctx, args...); err != nil {
			return o, err
		}
	}
	files, err := a.c.filesForAider()
	if err != nil {
		return o, err
	}
	command := a.c.Command
	if a.c.Real != nil {
		command = a.c.Real.GoalCommand
	}
	run := process{dir: a.project, env: aiderEnv(host), argv: slices.Concat(
		[]string{d.program, "--model", model, "--auto-test", "--test-cmd", shellLine(command)},
		[]string{"--load", filepath.Join(a.private, "commands"), "--message", aiderTask},
		[]string{"--model-settings-file", filepath.Join(a.private, "model.yml"), "--model-metadata-file", filepath.Join(a.private, "model.json")},
		// Summaries of the chat would take the model's time from the fix.
		[]string{"--max-chat-history-tokens", strconv.Itoa(d.context)},
		strings.Fields("--yes-always --no-auto-commits --no-gitignore --no-pretty --no-fancy-input --no-suggest-shell-commands"),
		strings.Fields("--no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls"),
		strings.Fields(d.extra), files,
	)}
	if o.exit, err = run.runUntil(ctx, a.clock); err != nil {
		return o, err
	}
	switch o.patch, err = a.git(ctx, "diff"); {
	case o.patch != "":
	case o.code != 0 && !o.timedOut:
		o.grade, o.note = broken, fmt.Sprintf("(exit %d) %s", o.code, gist(o.stderr))
	default:
		o.grade = unfixed
	}
	return o, err
}

// aiderEnv sends all but loopback to the proxy, which refuses it.
func aiderEnv(host string) []string {
	env := append(testEnv(), "OLLAMA_API_BASE="+host, "LITELLM_LOCAL_MODEL_COST_MAP=True", "BROWSER=true", "PYTHONHASHSEED=0")
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		env = append(env, name+"="+host, strings.ToLower(name)+"="+host)
	}
	return append(env, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
}

func (a attempt) git(ctx context.Context, args ...string) (string, error) {
	settings := []string{"-c", "user.name=eval", "-c", "user.email=eval@example.com", "-c", "core.excludesFile=" + filepath.Join(a.private, "ignore")}
	argv := slices.Concat([]string{"git"}, settings, args)
	got, err := process{argv: argv, dir: a.project, limit: testLimit, env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}.run(ctx)
	if err == nil && !got.ok() {
		err = fmt.Errorf("git %s failed: %s", args[0], gist(got.stderr))
	}
	return got.stdout, err
}

// filesForAider names all the code of a small project, which says nothing of
// where the fault is. In a larger one aider has its map.
func (c *testCase) filesForAider() (args []string, err error) {
	paths, err := ownFiles(c.project())
	if err != nil {
		return nil, err
	}
	var size int64
	for _, path := range filter(paths, func(path string) bool { return filepath.Ext(path) == filepath.Ext(c.Fix[0].Path) }) {
		info, err := os.Stat(filepath.Join(c.project(), path))
		if err != nil {
			return nil, err
		}
		if size += info.Size(); size > smallSource {
			return nil, nil
		}
		if testFile.MatchString(path) {
			args = append(args, "--read", path)
		} else {
			args = append(args, "--file", path)
		}
	}
	return args, nil
}

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

func shellLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
