package patch

import (
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/advice"
	"countersign/cmd/agent/internal/lang"
	"countersign/workspace"
)

// A Block is a fenced block of code in a model's reply.
type Block struct {
	Code string
	Lead string // the line before the fence and the fence's own, which may name a file
}

// Blocks splits a reply into its code blocks and the prose round them. A block
// that is not closed is left out, since it may be half of one.
func Blocks(reply string) (blocks []Block, prose string) {
	var text, code strings.Builder
	var last, heading, fence string
	for line := range strings.Lines(strings.ReplaceAll(reply, "\r\n", "\n")) {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence == "" && strings.HasPrefix(trimmed, "```") && !strings.Contains(strings.TrimLeft(trimmed, "`"), "`"):
			fence, heading = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`"))], last+" "+trimmed
			code.Reset()
		case fence == "" && strings.Count(trimmed, "```") == 1 && !strings.Contains(trimmed[strings.Index(trimmed, "```"):], " "):
			before, _, _ := strings.Cut(trimmed, "```") // it opens at the end of a sentence
			text.WriteString(before + "\n")
			fence, heading = "```", trimmed
			code.Reset()
		case fence == "":
			text.WriteString(line)
			if trimmed != "" {
				last = trimmed
			}
		case trimmed == fence:
			fence = ""
			if strings.TrimSpace(code.String()) != "" {
				blocks = append(blocks, Block{Code: code.String(), Lead: heading})
			}
		default:
			code.WriteString(line)
		}
	}
	return blocks, strings.TrimSpace(text.String())
}

// ErrNoPlace means that no block of a reply stands for code in the workspace.
var ErrNoPlace = advice.With(errors.New("the reply has no code block with a function to fix"),
	"write the corrected function under its own name, and not the test")

// Merge returns the draft with the blocks worked into the files at paths, which
// come likeliest first. Each function replaces its namesake. A block without
// one replaces the lines that it is most like. Where two blocks rewrite the
// same code, the later wins.
func (d Draft) Merge(ws *workspace.Workspace, paths []string, blocks []Block) (Draft, error) {
	placed := false
	for _, block := range blocks {
		var files []File
		for _, path := range named(paths, block) {
			if f, err := d.Open(ws, path); err == nil && f.NewText != "" {
				files = append(files, f)
			}
		}
		// A block that only quotes the code must not take a fix back.
		if slices.ContainsFunc(files, func(f File) bool { return quotes(f.OldText, block.Code) }) {
			placed = true
			continue
		}
		texts, err := mergeBlock(files, block.Code)
		if err != nil {
			return d, err
		}
		for _, f := range files {
			text, ok := texts[f.Path]
			if !ok {
				continue
			}
			if d, err = d.Rewrite(f, text); err != nil {
				return d, err
			}
			placed = true
		}
	}
	if !placed {
		return d, ErrNoPlace
	}
	return d, nil
}

func mergeBlock(files []File, code string) (map[string]string, error) {
	if isDiff(code) {
		return mergeDiff(files, code), nil
	}
	code = markElisions(files, code)
	if texts, err := mergeFunctions(files, code); err != nil || len(texts) > 0 {
		return texts, err
	}
	return mergeFragment(files, code), nil
}

// quotes reports whether text has the lines of code, shifted or not.
func quotes(text, code string) bool {
	lines, want := strings.Split(text, "\n"), codeLines(code)
	for at := 0; at+len(want) <= len(lines); at++ {
		actual := lines[at : at+len(want)]
		if slices.EqualFunc(actual, want, sameCode) && joinLines(fit(lines, actual, want)) == joinLines(actual) {
			return true
		}
	}
	return false
}

// named moves the paths that the block mentions to the front.
func named(paths []string, block Block) []string {
	first, _, _ := strings.Cut(block.Code, "\n")
	var front, back []string
	for _, path := range paths {
		switch {
		case slices.Contains(front, path) || slices.Contains(back, path):
		case strings.Contains(block.Lead+first, path):
			front = append(front, path)
		default:
			back = append(back, path)
		}
	}
	return append(front, back...)
}

// mergeFragment replaces the run of lines that code is a corrected copy of.
func mergeFragment(files []File, code string) map[string]string {
	fragment := codeLines(code)
	for len(fragment) > 1 && sameCode(fragment[0], elision) {
		fragment = fragment[1:]
	}
	for len(fragment) > 1 && sameCode(fragment[len(fragment)-1], elision) {
		fragment = fragment[:len(fragment)-1]
	}
	var best map[string]string
	bestScore := 0.6
	for _, f := range files {
		lines := strings.Split(f.NewText, "\n")
		at, end, score := locateFragment(lines, fragment)
		if score <= bestScore || definesFunction(f, fragment) {
			continue
		}
		fitted := fit(lines, lines[at:end], fragment)
		best, bestScore = map[string]string{f.Path: strings.Join(slices.Replace(lines, at, end, fitted...), "\n")}, score
	}
	return best
}

// locateFragment returns the run of lines that fragment is most like, and how
// like, from 0 to 1.
func locateFragment(lines, fragment []string) (at, end int, score float64) {
	at, score = closest(lines, fragment)
	if len(fragment) > 2 && sameCode(lines[at], fragment[0]) {
		// One that adds or drops lines ends where its last line recurs.
		for _, by := range []int{0, -1, 1, -2, 2, -3, 3, -4, -5, -6} {
			if end = at + len(fragment) + by; end > at+1 && end <= len(lines) && sameCode(lines[end-1], fragment[len(fragment)-1]) {
				return at, end, (score + 1) / 2
			}
		}
	}
	return at, min(at+len(fragment), len(lines)), score
}

// definesFunction reports whether fragment defines a function. Had that been
// one of f's, it would have been found by name.
func definesFunction(f File, fragment []string) bool {
	parsed := lang.Parse(f.Path, joinLines(fragment))
	return parsed != nil && len(parsed.Funcs) > 0
}

// fit indents replacement to stand where actual does in file. A line that
// differs from one of actual only in trailing space keeps the file's bytes.
func fit(file, actual, replacement []string) []string {
	was, base := indentOf(replacement[0]), indentOf(actual[0])
	from, to := indentStep(replacement), indentStep(actual)
	if !slices.ContainsFunc(actual, func(line string) bool { return len(indentOf(line)) > len(base) }) {
		to = indentStep(file)
	}
	kept := map[string]string{}
	for _, line := range actual {
		kept[strings.TrimRight(line, " \t")] = line
	}
	out := make([]string, len(replacement))
	for i, line := range replacement {
		if was != base || from != to {
			line = shift(line, was, base, from, to)
		}
		if original, ok := kept[line]; ok && line != "" {
			line = original
		}
		out[i] = line
	}
	return restoreElided(actual, out)
}
