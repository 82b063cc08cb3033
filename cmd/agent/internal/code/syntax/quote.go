package syntax

import (
	"strconv"
	"strings"
)

// Delimiters returns the letters before a string's quotes, and its quotes.
func Delimiters(literal string) (prefix, quotes string) {
	rest := strings.TrimLeft(literal, "rRbBuU")
	if rest == "" || !strings.Contains("\"'`", rest[:1]) {
		return "", ""
	}
	quotes = rest[:1]
	if triple := strings.Repeat(quotes, 3); strings.HasPrefix(rest, triple) && len(rest) >= 6 {
		quotes = triple
	}
	return literal[:len(literal)-len(rest)], quotes
}

// Unquote returns a string's content. rawBackticks says that the language has no escapes between backticks.
func Unquote(literal string, rawBackticks bool) (content string, ok bool) {
	prefix, quotes := Delimiters(literal)
	body, isClosed := strings.CutSuffix(literal[len(prefix)+len(quotes):], quotes)
	if quotes == "" || !isClosed {
		return "", false
	}
	isRaw := strings.ContainsAny(prefix, "rR") || quotes == "`" && rawBackticks
	if isRaw {
		return body, true
	}
	var out strings.Builder
	for body != "" {
		before, after, isEscaped := strings.Cut(body, `\`)
		out.WriteString(before)
		if !isEscaped || after == "" {
			break
		}
		c, _, rest, err := strconv.UnquoteChar(`\`+after, 0)
		switch {
		case err == nil:
			out.WriteRune(c)
			body = rest
		case after[0] == '\n':
			body = after[1:]
		case strings.Contains("\"'`$", after[:1]):
			out.WriteString(after[:1])
			body = after[1:]
		default:
			out.WriteByte('\\')
			body = after
		}
	}
	return out.String(), true
}
