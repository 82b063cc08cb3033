package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
	"countersign/proposal"
)

// Replace returns the text of f with the one place that old stands for replaced.
// An empty old stands for an empty or new file.
func Replace(f File, old, replacement string) (string, error) {
	old, replacement = strings.ReplaceAll(old, "\r\n", "\n"), strings.ReplaceAll(replacement, "\r\n", "\n")
	text := f.NewText
	// In a text that has no fence, one round the whole replacement is a wrapper.
	if !strings.Contains(text, "```") && !strings.HasSuffix(strings.ToLower(f.Path), ".md") {
		replacement = unfenced(replacement)
	}
	switch {
	case max(len(old), len(replacement)) > proposal.MaxEditText:
		return "", fmt.Errorf("old_text and new_text may each have at most %d KiB; make the change in smaller edits", proposal.MaxEditText>>10)
	case old == "" && text != "":
		return "", fmt.Errorf("old_text is empty, which creates a file, but %s exists and has content; give the text to replace", f.Path)
	case old != "" && old == replacement:
		return "", errors.New("old_text and new_text are the same, so nothing would change; put the corrected code in new_text")
	}
	// Each repair builds on those before it, and the first that fits anywhere
	// decides: a text that fits twice is never bent until it fits once.
	for _, repair := range []func(string) string{func(s string) string { return s }, unfenced, unescaped, unnumbered} {
		if repair(old) != old {
			old, replacement = repair(old), repair(replacement)
		}
		result, err := replaceExact(f.Path, text, old, replacement)
		if isAbsent(err) {
			result, err = replaceLoose(text, old, replacement)
		}
		switch {
		case err == nil:
			return result, nil
		case !isAbsent(err):
			return "", fmt.Errorf("%s: %w; add a neighbouring line to old_text and new_text", f.Path, err)
		}
	}
	return "", fmt.Errorf("%s: %w; %s", f.Path, &proposal.MatchError{}, suggest(text, old))
}

func isAbsent(err error) bool {
	match, ok := errors.AsType[*proposal.MatchError](err)
	return ok && match.Count == 0
}

func replaceExact(path, text, old, replacement string) (string, error) {
	at, err := proposal.Locate([]byte(text), old)
	if err != nil {
		return "", err
	}
	result := text[:at] + replacement + text[at+len(old):]
	if unescaped(replacement) != replacement && strayEscape(syntax.Parse(path, result), at, at+len(replacement)) {
		result = text[:at] + unescaped(replacement) + text[at+len(old):]
	}
	return result, nil
}

// strayEscape reports whether a \n stands between the offsets, outside any
// string or comment, where it can only be a newline that was escaped twice.
func strayEscape(f *syntax.File, start, end int) bool {
	return f != nil && slices.ContainsFunc(f.Tokens, func(t syntax.Token) bool {
		return t.Offset >= start && t.Offset < end && strings.HasPrefix(f.Text[t.Offset:], `\n`)
	})
}

// unfenced drops a code fence round the whole of s.
func unfenced(s string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(s), "\n")
	body, closed := strings.CutSuffix(rest, "```")
	if !strings.HasPrefix(first, "```") || !closed || strings.Contains(body, "```") || strings.TrimSpace(body) == "" {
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
		if path, after, ok := strings.Cut(rest, ":"); ok && strings.Contains(path, ".") && !strings.ContainsAny(path, " \t(") {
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
