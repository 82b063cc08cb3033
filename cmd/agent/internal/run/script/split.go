package script

import (
	"regexp"
	"slices"
	"strings"
)

// Split returns the commands that a line joins with &&, so that each can run in a
// shell of its own. A command such as cd changes the shell for those after it, so it
// is put in front of each of them. A line with other control, such as || or a
// subshell, comes back whole.
func Split(line string) (commands []string) {
	bare := maskQuotes(line)
	if strings.Contains(bare, "||") || strings.ContainsAny(withoutPlainOperators(bare), "&;(){}`#\n") {
		return []string{strings.TrimSpace(line)}
	}
	prefix := ""
	for part := range strings.SplitSeq(bare, "&&") {
		command := strings.TrimSpace(line[:len(part)])
		line = strings.TrimPrefix(line[len(part):], "&&")
		if changesShell(command) && line != "" {
			prefix += command + " && "
		} else {
			commands = append(commands, prefix+command)
		}
	}
	return commands
}

// maskQuotes writes over all that is quoted or escaped, and keeps each offset.
func maskQuotes(line string) string {
	quoted := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\$\{\w+\}|\$\([^()]*\)`)
	return quoted.ReplaceAllStringFunc(line, func(text string) string { return strings.Repeat("x", len(text)) })
}

func withoutPlainOperators(bare string) string {
	return strings.NewReplacer("&&", "", ">&", "").Replace(bare)
}

func changesShell(command string) bool {
	words := strings.Fields(maskQuotes(command))
	if len(words) == 1 && strings.Contains(words[0], "=") {
		return true
	}
	builtIn := []string{".", "source", "cd", "pushd", "popd", "export", "set", "unset", "umask", "ulimit", "alias", "trap"}
	return len(words) > 0 && slices.Contains(builtIn, words[0])
}

// JoinsCommands reports whether a failure may keep a later part of the line from running.
func JoinsCommands(line string) bool {
	parts := strings.Split(maskQuotes(line), "&&")
	return slices.ContainsFunc(parts[:len(parts)-1], func(part string) bool { return !changesShell(part) })
}
