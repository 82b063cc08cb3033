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
	script    string // that it stands in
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
	s.glob, s.deepGlob = strings.Contains(bare, "*"), strings.Contains(bare, "**")
	words, simple := shellWords(formatter().ReplaceAllString(command, ""))
	for ; len(words) > 0 && (words[0] == "cross-env" || assignment().MatchString(words[0])); words = words[1:] {
		if words[0] != "cross-env" {
			s.env = append(s.env, words[0])
		}
	}
	if simple && len(words) > 0 {
		s.argv = words
	}
	return s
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
