package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/internal/diff"
)

// Reverts returns the edits that take back a part of a change: each run of changed
// tokens, and each pair of runs. The change turned old into count lines from line on.
//
// whole reports that there is just one run, so that its edit undoes the whole change.
// That edit is offered only if the run is short enough to be a slip.
func (g *Generator) Reverts(f *syntax.File, line, count int, old string) (edits []Edit, whole bool) {
	const mostPaired, longestSlip = 6, 3
	lines := slices.Collect(strings.Lines(f.Text))
	if line+count-1 > len(lines) {
		return nil, false
	}
	start := len(strings.Join(lines[:line-1], ""))
	now := strings.Join(lines[line-1:line-1+count], "")
	before, _ := syntax.Tokenize(f.Grammar, f.Path, old)
	after, _ := syntax.Tokenize(f.Grammar, f.Path, now)
	changes := diff.Lines(tokenLines(&before), tokenLines(&after))
	if len(changes) == 1 && max(changes[0].Old.Count, changes[0].New.Count) > longestSlip {
		return nil, true
	}
	for _, c := range changes {
		was, is := bytesAround(&before, c.Old, len(old)), bytesAround(&after, c.New, len(now))
		if c.Old.Count > 0 && c.New.Count > 0 {
			was, is = bytesIn(&before, c.Old), bytesIn(&after, c.New)
		}
		edits = append(edits, Edit{
			Range: syntax.Range{Start: start + is.Start, End: start + is.End}, Text: old[was.Start:was.End],
			Summary: describeRevert(now[is.Start:is.End], old[was.Start:was.End]), Prior: g.priors("revert"),
		})
	}
	for i, a := range edits[:min(len(changes), mostPaired)] {
		for _, b := range edits[i+1 : min(len(changes), mostPaired)] {
			if a.End <= b.Start && len(changes) > 2 {
				edits = append(edits, Edit{
					Range: syntax.Range{Start: a.Start, End: b.End}, Text: a.Text + f.Text[a.End:b.Start] + b.Text,
					Summary: a.Summary + ", and " + b.Summary, Prior: g.priors("revert.two"),
				})
			}
		}
	}
	return edits, len(changes) == 1
}

// tokenLines writes each token on a line, for a diff.
func tokenLines(code *syntax.Code) string {
	var text strings.Builder
	for i := range code.Len() {
		text.WriteString(strings.ReplaceAll(code.At(i).Text, "\n", "\r") + "\n")
	}
	return text.String()
}

// bytesIn returns the bytes of some tokens, which a diff counts from 1.
func bytesIn(code *syntax.Code, tokens diff.Span) syntax.Range {
	return syntax.Range{Start: code.At(tokens.Line - 1).Offset, End: code.At(tokens.Line + tokens.Count - 2).End()}
}

// bytesAround is bytesIn with the white space on either side.
func bytesAround(code *syntax.Code, tokens diff.Span, size int) syntax.Range {
	around := syntax.Range{Start: code.At(tokens.Line - 2).End(), End: size}
	if next := tokens.Line + tokens.Count - 1; next < code.Len() {
		around.End = code.At(next).Offset
	}
	return around
}

func describeRevert(now, old string) string {
	switch {
	case strings.TrimSpace(now) == "":
		return "put back " + quote(old)
	case strings.TrimSpace(old) == "":
		return "delete " + quote(now)
	}
	return "replace " + quote(now) + " with " + quote(old)
}
