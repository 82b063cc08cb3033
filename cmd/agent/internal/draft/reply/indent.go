package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft/linetext"
)

// fit indents a model's replacement so that it can take the place of actual, which are lines
// of the file. How the model indented it is not known, so fit tries several ways to correct
// it, and takes the one that reproduces most of actual's lines.
// The lines of replacement that start inside a string are marked in quoted.
func (t *target) fit(actual, replacement []string, quoted map[int]bool) []string {
	from := linetext.Layout{Margin: linetext.Indent(replacement[0]), Step: linetext.IndentStep(unquotedLines(replacement, quoted))}
	to := t.layoutOf(actual)
	// slide changes only the margin, convert changes the step too, and stay changes nothing.
	slide := func(line string) string { return withMargin(line, from.Margin, to.Margin) }
	convert := func(line string) string { return linetext.Shift(line, from, to) }
	stay := func(line string) string { return line }
	codeWays := []indenter{convert, slide} // likeliest first, since the first wins a tie
	switch {
	case from.Step == to.Step:
		codeWays = []indenter{slide, convert}
	case to.Margin == "" && to.Step == "\t":
		// Models write spaces where a file has tabs. That needs convert, though the
		// widths may match as in the next case.
	case linetext.Width(from.Step) == len(to.Margin)+linetext.Width(to.Step):
		// The model's step is the file's margin and step together: only the first line
		// lost its indent, and the others are right as they are.
		codeWays = []indenter{stay, convert, slide}
	}
	known := map[string]string{} // the file's lines, by their text without trailing space
	for _, line := range actual {
		known[strings.TrimRight(line, " \t")] = line
	}
	var codeLines, stringLines []string
	for i, line := range replacement[1:] {
		if quoted[i+1] {
			stringLines = append(stringLines, line)
		} else {
			codeLines = append(codeLines, line)
		}
	}
	indentCode := bestIndenter(codeWays, codeLines, known)
	indentString := bestIndenter([]indenter{slide, stay, convert}, stringLines, known)
	out := make([]string, len(replacement))
	for i, line := range replacement {
		switch {
		case i == 0:
			out[i] = to.Margin + strings.TrimLeft(line, " \t")
		case quoted[i]:
			out[i] = indentString(line)
		default:
			out[i] = indentCode(line)
		}
		// An unchanged line keeps its trailing space, unless that would be part of a string.
		touchesString := quoted[i] || quoted[i+1]
		if original := known[out[i]]; !linetext.IsBlank(original) && !touchesString {
			out[i] = original
		}
	}
	return out
}

// layoutOf returns how some lines of the file are indented. If they have only one level,
// the whole file shows the step.
func (t *target) layoutOf(lines []string) linetext.Layout {
	margin := linetext.Indent(lines[0])
	isDeeper := func(line string) bool { return len(linetext.Indent(line)) > len(margin) }
	if !slices.ContainsFunc(lines, isDeeper) {
		return linetext.Layout{Margin: margin, Step: t.indentStep()}
	}
	if code := unquotedLines(lines, quotedLines(t.Path, linetext.Join(lines))); len(code) > 1 {
		lines = code
	}
	return linetext.Layout{Margin: margin, Step: linetext.IndentStep(lines)}
}

// An indenter is one way to give a model's line the file's indent.
type indenter func(line string) string

// bestIndenter returns the first of the ways that turns most of the lines into lines
// of the file, which are the keys of known.
func bestIndenter(ways []indenter, lines []string, known map[string]string) indenter {
	best := ways[0]
	most := 0
	for _, way := range ways {
		matches := 0
		for _, line := range lines {
			if known[strings.TrimRight(way(line), " \t")] != "" {
				matches++
			}
		}
		if matches > most {
			best = way
			most = matches
		}
	}
	return best
}

// withMargin swaps one margin of a line for another, unless that would put a space before a tab.
func withMargin(line, old, margin string) string {
	rest, hasOld := strings.CutPrefix(line, old)
	if !hasOld || linetext.IsBlank(line) {
		return line
	}
	if strings.HasSuffix(margin, " ") && strings.HasPrefix(rest, "\t") {
		return line
	}
	return margin + rest
}

// unquotedLines returns the lines that do not start inside a string.
func unquotedLines(lines []string, quoted map[int]bool) []string {
	var code []string
	for i, line := range lines {
		if !quoted[i] {
			code = append(code, line)
		}
	}
	return code
}

// quotedLines marks the lines of code that start inside a string. It numbers them as
// linetext.Split does.
func quotedLines(path, code string) map[int]bool {
	quoted := map[int]bool{}
	if lang.Of(path) == nil {
		return quoted
	}
	rows := codeRows(path, strings.Join(linetext.Split(code), "\n"))
	for i, r := range rows {
		followsDoc := i > 0 && rows[i-1].doc
		continuesDoc := r.doc && followsDoc
		quoted[i] = r.quoted || continuesDoc
	}
	return quoted
}
