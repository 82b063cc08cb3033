package refit

import (
	"path"
	"strings"
	"unicode/utf8"

	"countersign/internal/diff"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// DiffOf writes a proposal as a diff that ReadDiff takes. It does not have the files that the
// proposal was made for, so its hunks have no line numbers. It reports false if the proposal
// deletes a file, or has text that is not UTF-8.
func DiffOf(p *proposal.Proposal, folder string) (string, bool) {
	var out strings.Builder
	out.WriteString(safetext.Block(p.Rationale) + "\n\n")
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line)
			if !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for _, c := range p.Changes {
		if c.Action == proposal.ActionDelete {
			return "", false
		}
		diff.WriteNames(&out, path.Join(folder, c.Path), c.Action == proposal.ActionEdit, true)
		for _, h := range hunksOfEdits(c.Edits) {
			out.WriteString("@@\n")
			write(" ", h.Runs[0].Above)
			for _, r := range h.Runs {
				write("-", r.Removed)
				write("+", r.Added)
				write(" ", r.Below)
			}
		}
	}
	return out.String(), utf8.ValidString(out.String()) && !strings.Contains(out.String(), "\x00")
}
