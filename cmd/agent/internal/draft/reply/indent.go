package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft/linetext"
)

// fit indents replacement to stand where actual does in the file. Of the ways in
// which a model may have indented it, the one that gives most of actual's lines
// is taken. Lines that start inside a string are listed in quoted.
func (t *target) fit(actual, replacement []string, quoted map[int]bool) []string {
	was, base := linetext.Indent(replacement[0]), linetext.Indent(actual[0])
	from, to := linetext.IndentStep(outside(replacement, quoted)), linetext.IndentStep(actual)
	if !slices.ContainsFunc(actual, func(line string) bool { return len(linetext.Indent(line)) > len(base) }) {
		to = t.indentStep()
	} else if own := outside(actual, quotedLines(t.Path, linetext.Join(actual))); len(own) > 1 {
		to = linetext.IndentStep(own)
	}
	slide := func(line string) string {
		if rest, ok := strings.CutPrefix(line, was); ok && strings.TrimSpace(line) != "" && !mixes(base, rest) {
			return base + rest
		}
		return line
	}
	convert := func(line string) string {
		return linetext.Shift(line, linetext.Layout{Margin: was, Step: from}, linetext.Layout{Margin: base, Step: to})
	}
	stay := func(line string) string { return line }
	known := map[string]string{}
	for _, line := range actual {
		known[strings.TrimRight(line, " \t")] = line
	}
	out := slices.Clone(replacement)
	apply := func(inString bool, ways ...func(string) string) {
		best, most := ways[0], -1
		for _, way := range ways {
			n := 0
			for i, line := range replacement {
				if i > 0 && quoted[i] == inString && known[strings.TrimRight(way(line), " \t")] != "" {
					n++
				}
			}
			if n > most {
				best, most = way, n
			}
		}
		for i, line := range replacement {
			if quoted[i] == inString {
				out[i] = best(line)
			}
		}
	}
	switch {
	case from == to:
		apply(false, slide, convert)
	case base == "" && to == "\t": // models write spaces where a file has tabs
		apply(false, convert, slide)
	case linetext.Width(from) == len(base)+linetext.Width(to): // only the first line lost its indentation
		apply(false, stay, convert, slide)
	default:
		apply(false, convert, slide)
	}
	apply(true, slide, stay, convert)
	out[0] = base + strings.TrimLeft(replacement[0], " \t")
	for i, line := range out {
		if original := known[line]; strings.TrimSpace(original) != "" && !quoted[i] && !quoted[i+1] {
			out[i] = original // with its trailing space
		}
	}
	return out
}

// mixes reports whether a space would come before a tab.
func mixes(indent, rest string) bool {
	return strings.HasSuffix(indent, " ") && strings.HasPrefix(rest, "\t")
}

func outside(lines []string, quoted map[int]bool) []string {
	var code []string
	for i, line := range lines {
		if !quoted[i] {
			code = append(code, line)
		}
	}
	return code
}

// quotedLines marks, among code's lines from the first that is not blank, those
// that start inside a string.
func quotedLines(path, code string) map[int]bool {
	quoted := map[int]bool{}
	if lang.Of(path) == nil {
		return quoted
	}
	rows := codeRows(path, strings.Join(linetext.Split(code), "\n"))
	for i, r := range rows {
		quoted[i] = r.quoted || r.doc && i > 0 && rows[i-1].doc
	}
	return quoted
}

// hasCopy reports whether the lines hold those of code, all shifted alike or not at all.
func hasCopy(lines []string, code string) bool {
	want := linetext.Split(code)
	for _, at := range linetext.Occurrences(linetext.Trimmed(lines), linetext.Trimmed(want), maxCopies) {
		if slices.Equal(outdents(lines[at:at+len(want)]), outdents(want)) {
			return true
		}
	}
	return false
}

// outdents returns, for each line, how many deeper levels it closes, or -1 if it opens one.
func outdents(lines []string) []int {
	var open, changes []int
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		depth, closed := linetext.Width(linetext.Indent(line)), 0
		for len(open) > 0 && open[len(open)-1] > depth {
			open, closed = open[:len(open)-1], closed+1
		}
		if len(open) == 0 || open[len(open)-1] < depth {
			open, closed = append(open, depth), -1-closed
		}
		changes = append(changes, closed)
	}
	return changes
}
