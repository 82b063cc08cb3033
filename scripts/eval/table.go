package main

import (
	"fmt"
	"io"
	"slices"
)

func (s score) tokens() int { return s.result.PromptTokens + s.result.ReplyTokens }

func (s score) String() string {
	return fmt.Sprintf("%-28s %-13s %-11s %-14s %2d calls %6d tokens %6.1f s  %s",
		s.c.name(), s.c.Kind, s.engine, s.grade, s.result.Calls, s.tokens(), s.elapsed.Seconds(), s.note)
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
		own := filter(scores, func(s score) bool { return s.engine == engine })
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
}

func writeRow(w io.Writer, engine, kind string, scores []score) {
	if len(scores) == 0 {
		return
	}
	grades := map[grade]int{}
	var calls, tokens, seconds float64
	for _, s := range scores {
		grades[s.grade]++
		calls += float64(s.result.Calls)
		tokens += float64(s.tokens())
		seconds += s.elapsed.Seconds()
	}
	n := float64(len(scores))
	fmt.Fprintf(w, "| %s | %s | %d | %d | %d | %d | %d | %d | %.1f | %.0f | %.1f |\n", engine, kind, len(scores),
		grades[right], grades[passing], grades[failing], grades[unfixed], grades[broken], calls/n, tokens/n, seconds/n)
}
