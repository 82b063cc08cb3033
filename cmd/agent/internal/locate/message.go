package locate

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// markMessages marks the code whose strings the failures quote.
func (p *project) markMessages() {
	var messages []string
	for _, t := range testrun.Spread(p.failures, maxFollowedTests) {
		messages = append(messages, t.Message)
	}
	message := strings.Join(messages, "\n")
	if len(messages) == 0 {
		message = p.report.Output
	}
	for sec := range p.sections {
		for _, t := range sec.file.tokens(sec.line, sec.endLine) {
			l := &sec.file.lines[t.Line]
			isOwnString := t.Kind == syntax.String && l.section == sec
			if isOwnString && quotes(message, t.Text) {
				sec.clues[sectionQuoted] = 1
				sec.file.lines[l.parent].clues[guardsQuoted] = 1
			}
		}
	}
}

// quotes reports whether message holds the longest fixed part of a string literal.
func quotes(message, literal string) bool {
	const shortest, longest = 8, 200
	if len(literal) > longest {
		return false
	}
	fixed := ""
	for part := range strings.FieldsFuncSeq(literal, func(r rune) bool { return strings.ContainsRune("\"'`%{}\\$", r) }) {
		// The first letter may belong to a verb or an escape.
		if part = strings.TrimSpace(part[1:]); len(part) > len(fixed) {
			fixed = part
		}
	}
	return len(fixed) >= shortest && strings.Contains(message, fixed)
}
