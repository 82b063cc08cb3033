package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

func (s score) tokens() int { return s.PromptTokens + s.ReplyTokens }

func (s score) String() string {
	note := s.Note
	if s.Interrupted {
		note = "interrupted; " + note
	}
	return fmt.Sprintf("%-48s %-13s %-11s %-14s %2d calls (%d cached) %6d tokens %6.1f s  %s",
		s.c.name(), s.c.Kind, s.Engine, s.Grade, s.Calls, s.Replayed, s.tokens(), s.Seconds, strings.TrimSuffix(note, "; "))
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// writeTable prints Markdown: a row for each engine and kind, and each engine's
// total.
func writeTable(w io.Writer, engines []string, scores []score, selected int) {
	fmt.Fprint(w, "\n| engine | kind | cases | right | merely passing | fails tests | unfixed | error | calls | tokens | seconds |\n")
	fmt.Fprint(w, "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, engine := range engines {
		own := filter(scores, func(s score) bool { return s.Engine == engine })
		for _, kind := range kinds() {
			writeRow(w, engine, kind, filter(own, func(s score) bool { return s.c.Kind == kind }))
		}
		if slices.ContainsFunc(own, func(s score) bool { return s.c.SingleToken && s.c.Kind != singleToken }) {
			writeRow(w, engine, "any kind, one token", filter(own, func(s score) bool { return s.c.SingleToken }))
		}
		writeRow(w, engine, "**all**", own)
	}
	fmt.Fprintf(w, "\n%d of %d selected cases ran. Calls, tokens and seconds are means for one case.\n", len(scores)/len(engines), selected)
	if slices.ContainsFunc(scores, func(s score) bool { return s.c.Kind == wrongTest }) {
		fmt.Fprintln(w, "For a wrong test, right means saying so, and a patch that satisfies it is merely passing.")
	}
	if slices.ContainsFunc(scores, func(s score) bool { return s.c.Fault != nil }) {
		fmt.Fprintln(w, "For an injected fault, right means that the original text is restored: an equivalent repair counts as merely passing.")
	}
	if slices.ContainsFunc(scores, func(s score) bool { return s.c.Real != nil }) {
		fmt.Fprintln(w, "For a real fault, right means that held-back tests pass or, where there are none, that the code is the maintainers'.")
	}
}

func writeRow(w io.Writer, engine, kind string, scores []score) {
	if len(scores) == 0 {
		return
	}
	grades := map[grade]int{}
	var calls, tokens, seconds float64
	for _, s := range scores {
		grades[s.Grade]++
		calls += float64(s.Calls)
		tokens += float64(s.tokens())
		seconds += s.Seconds
	}
	n := float64(len(scores))
	fmt.Fprintf(w, "| %s | %s | %d | %d | %d | %d | %d | %d | %.1f | %.0f | %.1f |\n", engine, kind, len(scores),
		grades[right], grades[passing], grades[failing], grades[unfixed], grades[broken], calls/n, tokens/n, seconds/n)
}
