package reply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
	"countersign/workspace"
)

// Replace returns the text of f with the one place that old stands for replaced. An empty old
// stands for an empty or new file. A placeholder in the replacement gets the old code back
// if it is unmistakable, and is refused if it is only likely.
func Replace(f draft.File, old, replacement string) (string, error) {
	text, err := replace(f, old, replacement)
	if err != nil {
		return "", err
	}
	if old == "" || !addsRemark(old, replacement) {
		return text, nil
	}
	restored, gaps := findElisions(f.Path, f.NewText, restoreCertain(f.Path, f.NewText, text)).restore(likely)
	if gaps != nil {
		return "", advice.With(fmt.Errorf("new_text has a comment where %s has code, which would be lost", gaps[0]),
			"write that code out; or, to delete it, put no new comment in its place")
	}
	return linetext.EndedAs(text, restored), nil
}

// ReplaceAll is Replace for every exact copy of old.
func ReplaceAll(f draft.File, old, replacement string) (string, error) {
	old, replacement = strings.ReplaceAll(old, "\r\n", "\n"), strings.ReplaceAll(replacement, "\r\n", "\n")
	copies := strings.Count(f.NewText, old)
	switch {
	case old == "" || old == replacement || copies < 2:
		return Replace(f, old, replacement)
	case len(f.NewText)+copies*(len(replacement)-len(old)) > workspace.MaxFileSize:
		return "", fmt.Errorf("%s would be over the limit of %d MiB", f.Path, workspace.MaxFileSize>>20)
	}
	return strings.ReplaceAll(f.NewText, old, replacement), nil
}

// addsRemark reports whether a new line looks like a comment in any language. It
// spares most edits the parsing of their file.
func addsRemark(old, replacement string) bool {
	known := set{}
	for _, line := range linetext.Trimmed(linetext.Split(old)) {
		known[line] = true
	}
	signs := spec.Phrases{"#", "//", "/*", "--", ellipsis, "…", `"""`, "'''"}
	return slices.ContainsFunc(linetext.Trimmed(linetext.Split(replacement)), func(line string) bool { return !known[line] && signs.In(line) })
}

func replace(f draft.File, old, replacement string) (string, error) {
	old, replacement = strings.ReplaceAll(old, "\r\n", "\n"), strings.ReplaceAll(replacement, "\r\n", "\n")
	text := f.NewText
	// If the file has no fences of its own, a fence round the whole replacement is only a wrapper.
	if !strings.Contains(text, "```") && !strings.HasSuffix(strings.ToLower(f.Path), ".md") {
		replacement = unfenced(replacement)
	}
	switch {
	case max(len(old), len(replacement)) > proposal.MaxEditText:
		return "", advice.With(fmt.Errorf("old_text and new_text may each have at most %d KiB", proposal.MaxEditText>>10),
			"make the change in smaller edits")
	case old == "" && text != "":
		return "", advice.With(fmt.Errorf("old_text is empty, which creates a file, but %s exists and has content", f.Path),
			"give the text to replace")
	case old != "" && old == replacement:
		return "", advice.With(errors.New("old_text and new_text are the same, so nothing would change"),
			"put the corrected code in new_text")
	case old == "":
		return replacement, nil
	}
	ctx := context.Background() // One edit takes linear time, so it need not be cancelled.
	// Each repair builds on those before it. The first that fits anywhere decides, so a text
	// that fits twice is refused, and not repaired until it fits once.
	for _, repair := range []func(string) string{func(s string) string { return s }, unfenced, unescaped, unnumbered} {
		if repaired := repair(old); repaired != old && repaired != "" {
			old, replacement = repaired, repair(replacement)
		}
		result, err := replaceExact(ctx, f.Path, text, old, replacement)
		if isAbsent(err) {
			result, err = applyOne(ctx, text, hunk.Replacing(old, replacement), anyIndent)
		}
		switch {
		case err == nil:
			return result, nil
		case !isAbsent(err):
			return "", advice.With(fmt.Errorf("%s: %w", f.Path, err), "add a neighbouring line to old_text and new_text")
		}
	}
	return "", advice.With(fmt.Errorf("%s: %w", f.Path, &proposal.MatchError{}), "%s", suggest(text, old))
}

// replaceExact replaces the one copy of old. It also mends newlines in the replacement
// that were escaped twice.
func replaceExact(ctx context.Context, path, text, old, replacement string) (string, error) {
	result, err := applyOne(ctx, text, hunk.Replacing(old, replacement), exactBytes)
	if err != nil || unescaped(replacement) == replacement {
		return result, err
	}
	start := strings.Index(text, old)
	if !strayEscape(lang.Parse(path, result), start, start+len(replacement)) {
		return result, nil
	}
	return applyOne(ctx, text, hunk.Replacing(old, unescaped(replacement)), exactBytes)
}

// strayEscape reports whether a \n stands between the offsets, outside any
// string or comment, where it can only be a newline that was escaped twice.
func strayEscape(f *syntax.File, start, end int) bool {
	for i := 0; f != nil && i < f.Len(); i++ {
		at := f.At(i).Offset
		isBetween := start <= at && at < end
		if isBetween && strings.HasPrefix(f.Text[at:], `\n`) {
			return true
		}
	}
	return false
}

// unfenced drops a code fence round the whole of s.
func unfenced(s string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(s), "\n")
	body, closed := strings.CutSuffix(rest, "```")
	isWrapped := strings.HasPrefix(first, "```") && closed
	isOneBlock := !strings.Contains(body, "```") && !linetext.IsBlank(body)
	if !isWrapped || !isOneBlock {
		return s
	}
	return strings.TrimSuffix(strings.TrimRight(body, " \t"), "\n")
}

// unescaped undoes one level of JSON escaping in a text that has no newline.
func unescaped(s string) string {
	if strings.Contains(s, "\n") {
		return s
	}
	return strings.NewReplacer(`\\`, `\`, `\r\n`, "\n", `\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(s)
}

// unnumbered drops the "12 | ", "12: " or "path:12:" of a listing from each line
// that has one.
func unnumbered(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, " ")
		path, after, hasColon := strings.Cut(rest, ":")
		looksLikePath := strings.Contains(path, ".") && !strings.ContainsAny(path, " \t(")
		if hasColon && looksLikePath {
			rest = after
		}
		code := strings.TrimLeft(rest, "0123456789")
		for _, mark := range []string{" | ", " |", "| ", "|", ":", "\t", "→"} {
			if body, ok := strings.CutPrefix(code, mark); ok && code != rest {
				lines[i] = body
				break
			}
		}
	}
	return strings.Join(lines, "\n")
}
