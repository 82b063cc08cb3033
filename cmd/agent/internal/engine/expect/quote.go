package expect

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/syntax"
)

// quote writes a string with the quotes of another.
func quote(v *value, like string) string {
	_, quotes := syntax.Delimiters(like)
	prefix := ""
	if own, _ := syntax.Delimiters(v.node.Text()); strings.ContainsAny(own, "bB") {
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
