package node

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

func isPackageManager(program string) bool {
	return slices.Contains([]string{"npm", "yarn", "pnpm"}, testrun.ProgramName(program))
}

// savedScripts returns what a package manager runs for a script's name.
func savedScripts(p testrun.Project, before, name string) []string {
	if !isPackageManager(before) && before != "run" && before != "run-script" {
		return nil
	}
	scripts := readManifest(p).Scripts
	return []string{scripts["pre"+name], scripts[name], scripts["post"+name]}
}

// scriptCall returns the package script that argv may start, and the arguments for it.
func scriptCall(argv []string) (script string, args []string) {
	if len(argv) == 0 || !isPackageManager(argv[0]) {
		return "", nil
	}
	skip := func(words ...string) {
		for len(args) > 0 && slices.Contains(words, args[0]) {
			args = args[1:]
		}
	}
	args = argv[1:]
	if skip("run", "run-script", "-s", "--silent"); len(args) == 0 {
		return "", nil
	}
	script, args = args[0], args[1:]
	skip("-s", "--silent")
	skip("--")
	return script, args
}

// A step is one command of a package script.
type step struct {
	env, argv []string // argv is nil if it takes a shell to tell
	open      bool     // arguments for the outermost script end up here
	npms      int      // the inner calls of npm on the way, each of which takes one "--"
}

// steps lists what a script runs, with its pre and post scripts and those that it calls.
func (m manifest) steps(name string, args []string, depth int) (steps []step) {
	const maxDepth = 4
	for _, script := range []string{"pre" + name, name, "post" + name} {
		if m.Scripts[script] == "" {
			continue
		}
		commands := strings.Split(m.Scripts[script], "&&")
		for i, command := range commands {
			s := parseStep(command)
			if s.open = script == name && i == len(commands)-1; s.open && s.argv != nil {
				s.argv = append(s.argv, args...)
			}
			called, rest := scriptCall(s.argv)
			if m.Scripts[called] == "" || depth >= maxDepth {
				steps = append(steps, s)
				continue
			}
			for _, inner := range m.steps(called, rest, depth+1) {
				inner.env, inner.open = slices.Concat(s.env, inner.env), inner.open && s.open
				if testrun.ProgramName(s.argv[0]) == "npm" && !slices.Contains(s.argv, "--") {
					inner.npms++
				}
				steps = append(steps, inner)
			}
		}
	}
	return steps
}

func parseStep(command string) (s step) {
	words, simple := shellWords(command)
	for ; len(words) > 0 && (words[0] == "cross-env" || strings.Contains(words[0], "=")); words = words[1:] {
		if words[0] != "cross-env" {
			s.env = append(s.env, words[0])
		}
	}
	if simple && len(words) > 0 {
		s.argv = words
	}
	return s
}

// scriptRunner returns the runner of a script in which just one step runs tests.
// A lone step is started directly, which saves the start of npm and a shell.
// Among several, Jest and Vitest must stand where arguments are appended; Node's
// own runner is reached through the environment.
func scriptRunner(p testrun.Project, manager, name string, args []string) *testrun.Runner {
	steps := readManifest(p).steps(name, args, 0)
	var found *testrun.Runner
	for i, s := range steps {
		if s.argv == nil {
			continue
		}
		l := launch{env: s.env, first: i == 0}
		if len(steps) > 1 {
			l.through = []string{manager, "run", name}
			if testrun.ProgramName(manager) == "npm" {
				l.through = append(l.through, "--silent", "--")
			}
			l.through = slices.Concat(l.through, slices.Repeat([]string{"--"}, s.npms), args)
		}
		r := toolRunner(p, s.argv, l)
		if r == nil {
			continue
		}
		if found != nil || !s.open && r.Name != nodeTestName {
			return nil
		}
		found = r
	}
	if found != nil && len(steps) > 1 {
		found.Program = manager
		found.Guarded = append(found.Guarded, p.CommandGuards([]string{manager, "run", name})...)
	}
	return found
}

// shellWords splits a command that has nothing in it for a shell to do but drop quotes and expand globs.
func shellWords(command string) (words []string, simple bool) {
	var word []rune
	var quote rune
	for _, r := range command + " " {
		switch {
		case quote != '\'' && strings.ContainsRune("$`\\%", r), quote == 0 && strings.ContainsRune("|&;<>(){}#~\n", r):
			return nil, false
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || r != ' ' && r != '\t':
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	return words, quote == 0
}
