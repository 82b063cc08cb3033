// Package message writes the commit message for a proposal.
package message

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/proposal"
)

const width = 72

// For returns the commit message for p: a subject, the rationale, any bug report, and
// the tests that were mended. It adds the verdict, unless that is "passes". Nothing in
// the message can act on a terminal.
func For(p *proposal.Proposal) string {
	rationale := strings.TrimSpace(strings.ReplaceAll(p.Rationale, "\r\n", "\n"))
	subject, body := split(phrase.WithoutReviewNotes(rationale))
	if subject == "" {
		subject = fallbackSubject(p)
	}
	parts := []string{safetext.Line(subject)}
	if body != "" {
		parts = append(parts, wrap(safetext.Block(body)))
	}
	if report := phrase.BugIn(p.Trial.Goal); report != "" && !strings.Contains(rationale, report) {
		parts = append(parts, wrap("Report: "+safetext.Line(report)))
	}
	if len(p.Trial.Mended) > 0 {
		list := "Mends:"
		for _, test := range p.Trial.Mended {
			list += "\n- " + safetext.Line(test)
		}
		parts = append(parts, list)
	}
	if verdict := p.Trial.Verdict; verdict != proposal.Passes && verdict != "" {
		parts = append(parts, "Verdict: "+string(verdict))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// split takes the first sentence for the subject, if that is short enough.
func split(rationale string) (subject, body string) {
	first, _, _ := strings.Cut(rationale, "\n")
	first, _, _ = strings.Cut(first, ". ")
	if utf8.RuneCountInString(first) > width {
		return "", rationale
	}
	return strings.TrimSuffix(first, "."), strings.TrimSpace(strings.TrimPrefix(rationale[len(first):], "."))
}

func fallbackSubject(p *proposal.Proposal) string {
	subject := "Change " + p.Changes[0].Path
	if len(p.Trial.Mended) > 0 {
		subject = "Fix " + p.Changes[0].Path
	}
	if more := len(p.Changes) - 1; more > 0 {
		subject += fmt.Sprintf(" and %d more", more)
	}
	return safetext.Cut(subject, width)
}

// wrap breaks long lines at spaces. It leaves an indented line, which is code, as it is.
func wrap(text string) string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimLeft(line, " \t") != line {
			rows = append(rows, line)
			continue
		}
		row := ""
		for word := range strings.FieldsSeq(line) {
			if row != "" && utf8.RuneCountInString(row+word) >= width {
				rows = append(rows, row)
				row = ""
			}
			row = strings.TrimPrefix(row+" "+word, " ")
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "\n")
}
