package console

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"countersign/internal/safetext"
)

// A Completer returns what the [LastWord] of a line may become.
type Completer func(line string) []string

// LastWord returns what follows the last space, or a quoted @path that is still open.
func LastWord(line string) string {
	if quote := strings.LastIndexByte(line, '"'); quote > 0 && line[quote-1] == '@' {
		return line[quote-1:]
	}
	return line[strings.LastIndexByte(line, ' ')+1:]
}

// onTab fills in as much as all the choices share. If that is nothing more, it lists them.
func onTab(t *term.Terminal, complete Completer) func(line string, at int, key rune) (string, int, bool) {
	const mostListed = 40
	return func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' || complete == nil {
			return "", 0, false
		}
		start := at - len(LastWord(line[:at]))
		// A name with characters that are unsafe to show cannot be typed either.
		choices := slices.DeleteFunc(complete(line[:at]), func(word string) bool { return safetext.Line(word) != word })
		word := sharedStart(choices)
		if len(choices) == 1 && !strings.HasSuffix(word, "/") {
			word += " "
		}
		if len(word) > at-start {
			return line[:start] + word + line[at:], start + len(word), true
		}
		folder := word[:strings.LastIndexByte(word, '/')+1]
		for i, choice := range choices {
			if folder != "/" { // a command keeps its slash
				choices[i] = strings.TrimPrefix(choice, folder)
			}
		}
		if len(choices) > mostListed {
			choices = append(choices[:mostListed], fmt.Sprintf("and %d more", len(choices)-mostListed))
		}
		if len(choices) > 1 {
			fmt.Fprintln(t, strings.Join(choices, "  "))
		}
		return line, at, true
	}
}

func sharedStart(words []string) (shared string) {
	for i, word := range words {
		if i == 0 {
			shared = word
		}
		for !strings.HasPrefix(word, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	return shared
}
