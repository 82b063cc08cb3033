package notebook

import (
	"regexp"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang/spec"
)

// commandLine matches a line that IPython does not give to Python, with those that
// continue it. Its group is the indentation.
var commandLine = sync.OnceValue(func() *regexp.Regexp {
	const (
		magic = `(?:[\w.]+(?:, *\w+)* *= *)?(?:%%?[A-Za-z]|![^=\n])`
		bare  = `(?:pip|conda|cd|ls|cat|mkdir|run) +[\w./~-]`
		rest  = `(?:.*\\\n)*.*`
		help  = `\?.*|[\w.*]+\?\??`
	)
	return regexp.MustCompile(`(?m)^([ \t]*)(?:(?:` + magic + `|` + bare + `)` + rest + `|` + help + `)$`)
})

// asyncWords matches the words that a cell may use outside a function, and a file may not.
var asyncWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bawait\b *|\basync +(for|with)\b`)
})

// plainPython rewrites a cell's source as Python that is valid in a file exactly when
// the source is valid in a cell. It returns "" for a cell in another language, such as %%bash.
func plainPython(source string) string {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	first := strings.TrimSpace(source)
	wrapsPython := spec.Phrases{"%%time", "%%capture", "%%prun"}.Start(first)
	if strings.HasPrefix(first, "%%") && !wrapsPython {
		return ""
	}
	source = commandLine().ReplaceAllString(source, "${1}pass")
	return withoutMargin(asyncWords().ReplaceAllString(source, "$1"))
}

// withoutMargin takes the first line's indentation from every line, as IPython does.
func withoutMargin(source string) string {
	source = strings.TrimLeft(source, "\n")
	margin := source[:len(source)-len(strings.TrimLeft(source, " \t"))]
	return strings.ReplaceAll(source[len(margin):], "\n"+margin, "\n")
}
