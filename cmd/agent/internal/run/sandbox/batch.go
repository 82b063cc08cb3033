package sandbox

import (
	"fmt"
	"strings"
)

// batchLine is the command line that runs a Windows batch file.
// cmd.exe reads it as a shell would, so arguments are quoted for it,
// and those that no quoting makes safe are refused.
func batchLine(argv []string) (string, error) {
	words := make([]string, len(argv))
	for i, word := range argv {
		if strings.ContainsAny(word, "\"%\r\n") {
			return "", fmt.Errorf("cannot pass %q to a batch file; name the program that it starts in test.command", word)
		}
		words[i] = word
		if word == "" || strings.ContainsAny(word, " \t&|<>^(),;=!") {
			slashes := len(word) - len(strings.TrimRight(word, `\`))
			words[i] = `"` + word + strings.Repeat(`\`, slashes) + `"`
		}
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
