package node

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// A step is one command of a package script.
type step struct {
	env, argv []string // argv is nil if it takes a shell to tell
	owner     pkg
	script    string // the name of the script that has this step
	glob      bool   // it has a bare *, which a shell expands
	deepGlob  bool   // it has a bare **, which each shell reads in its own way
	formatted bool   // its TAP is piped to a program that draws it
}

var (
	formatter  = testrun.Pattern(`\s*\|\s*(?:faucet|tap-[a-z]+)\s*$`)
	quoted     = testrun.Pattern(`"[^"]*"|'[^']*'`)
	assignment = testrun.Pattern(`^\w+=`)
)

func parseStep(command string) (s step) {
	s.formatted = formatter().MatchString(command)
	bare := quoted().ReplaceAllString(command, "")
	s.glob = strings.Contains(bare, "*")
	s.deepGlob = strings.Contains(bare, "**")
	words, simple := shellWords(formatter().ReplaceAllString(command, ""))
	setsVariable := func(word string) bool { return word == "cross-env" || assignment().MatchString(word) }
	for ; len(words) > 0 && setsVariable(words[0]); words = words[1:] {
		if words[0] != "cross-env" {
			s.env = append(s.env, words[0])
		}
	}
	if simple && len(words) > 0 {
		s.argv = words
	}
	return s
}

func (s step) changesFolder() bool { return len(s.argv) > 0 && s.argv[0] == "cd" }

// needsShellFor reports whether the step has a glob that the tool would not expand as the shell does.
func (s step) needsShellFor(tool string) bool {
	expandsGlobs := tool == nodeTestName || tool == "mocha"
	unexpanded := s.glob && !expandsGlobs
	return s.deepGlob || unexpanded
}

func (s step) sets(variable string) bool {
	return slices.ContainsFunc(s.env, func(entry string) bool { return strings.HasPrefix(entry, variable+"=") })
}

// splitSteps cuts a script at each && that is not in quotes.
func splitSteps(script string) (commands []string) {
	masked := quoted().ReplaceAllStringFunc(script, func(text string) string { return strings.Repeat("x", len(text)) })
	for part := range strings.SplitSeq(masked, "&&") {
		commands = append(commands, script[:len(part)])
		script = strings.TrimPrefix(script[len(part):], "&&")
	}
	return commands
}

// shellWords splits a command that has nothing in it for a shell to do but drop quotes and expand globs.
func shellWords(command string) (words []string, simple bool) {
	var word []rune
	var quote rune
	for _, r := range command + " " {
		isExpansion := quote != '\'' && strings.ContainsRune("$`\\%", r)
		isOperator := quote == 0 && strings.ContainsRune("|&;<>(){}#~\n", r)
		switch {
		case isExpansion, isOperator:
			return nil, false
		case r == quote:
			quote = 0
		case quote == 0 && strings.ContainsRune(`"'`, r):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t", r):
			word = append(word, r)
		case len(word) > 0:
			words = append(words, string(word))
			word = nil
		}
	}
	return words, quote == 0
}
