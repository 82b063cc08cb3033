package cli

import (
	"os"
	"runtime"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// Command returns a line to type that runs program with args on the workspace
// and state folder of this run.
func Command(c *urfave.Context, program string, args ...string) string {
	words := []string{program}
	if dir := c.String("workspace"); dir != "" {
		words = append(words, "-C", dir)
	}
	if dir := c.String("state-dir"); dir != "" && dir != os.Getenv("COUNTERSIGN_STATE_DIR") {
		words = append(words, "--state-dir", dir)
	}
	return Quote(append(words, args...))
}

// Quote joins words as a person would type them into this system's shell.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && !needsQuotes(word):
			quoted[i] = word
		case runtime.GOOS == "windows":
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// needsQuotes reports whether this system's shell would act on a character of word.
func needsQuotes(word string) bool {
	if runtime.GOOS != "windows" && strings.Contains(word, `\`) {
		return true
	}
	return strings.ContainsAny(word, " \t\n'\"`$&|;<>()[]{}*?!#~")
}
