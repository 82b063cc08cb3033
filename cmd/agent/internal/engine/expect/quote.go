package expect

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// delimiters returns the letters before a string's quotes, and its quotes.
func delimiters(literal string) (prefix, quotes string) {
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

// unquote returns a string's content. rawBackticks says that the language has no escapes between backticks.
func unquote(literal string, rawBackticks bool) (content string, ok bool) {
	prefix, quotes := delimiters(literal)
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

// quote writes a string with the quotes of another.
func quote(v *value, like string) string {
	_, quotes := delimiters(like)
	prefix := ""
	if own, _ := delimiters(v.node.Text()); strings.ContainsAny(own, "bB") {
		prefix = "b"
	}
	isOdd := func(c rune) bool { return !unicode.IsPrint(c) && c != '\n' }
	if quotes == "`" && !strings.ContainsAny(v.text, "`\\$") && !strings.ContainsFunc(v.text, isOdd) {
		return quotes + v.text + quotes
	}
	if quotes == "`" || quotes == "" {
		quotes = `"`
	}
	keepsLines := len(quotes) == 3
	var out strings.Builder
	for i, c := range v.text {
		isLast := i == len(v.text)-1
		mayEndString := len(quotes) == 1 || isLast || strings.HasPrefix(v.text[i:], quotes)
		isByte := prefix != "" && c >= utf8.RuneSelf
		switch {
		case c == '\\', c == rune(quotes[0]) && mayEndString:
			out.WriteString(`\` + string(c))
		case isByte:
			fmt.Fprintf(&out, `\x%02x`, c)
		case c == '\n' && keepsLines, unicode.IsPrint(c):
			out.WriteRune(c)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return prefix + quotes + out.String() + quotes
}
