package locate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// cost returns the size of s inside a JSON string, as encoding/json writes it.
func cost(s string) int {
	n := 0
	for i, r := range s {
		n += runeCost(r, s[i:])
	}
	return n
}

func runeCost(r rune, rest string) int {
	switch r {
	case '"', '\\', '\n', '\t', '\r', '\b', '\f':
		return len(`\n`)
	case '<', '>', '&', '\u2028', '\u2029':
		return len(`\u003c`)
	}
	invalid := r == utf8.RuneError && !strings.HasPrefix(rest, "\ufffd")
	if r < ' ' || invalid {
		return len(`\u003c`)
	}
	return utf8.RuneLen(r)
}

// clip cuts the end off s, with a mark, so that it costs at most limit.
func clip(s string, limit int) string {
	const mark = " [cut]"
	if cost(s) <= limit {
		return s
	}
	if limit -= len(mark); limit < 0 {
		return ""
	}
	for i, r := range s {
		if limit -= runeCost(r, s[i:]); limit < 0 {
			return s[:i] + mark
		}
	}
	return s
}

// A selection is the lines of a section that are shown, by number.
type selection map[int]bool

func (s selection) add(first, last int) {
	for n := first; n <= last; n++ {
		s[n] = true
	}
}

func span(first, last int) selection {
	s := selection{}
	s.add(first, last)
	return s
}

func (s selection) has(other selection) bool {
	for n := range other {
		if !s[n] {
			return false
		}
	}
	return true
}

func (sec *section) allLines() selection { return span(sec.line, sec.endLine) }

// code returns a section's lines, less all but the start of long documentation.
// A model would pay for that twice: to read it, and to copy it into its reply.
func (sec *section) code() selection {
	const longest = 300
	f := sec.file
	lines := sec.allLines()
	if sec.doc == nil || len(sec.doc.Text()) <= longest {
		return lines
	}
	first, last := sec.doc.Line(), sec.doc.EndLine()
	cut := first + 1
	isKept := func(n int) bool { return len(f.slice(first, n)) <= longest && f.trimmed(n) != "" }
	for cut < last && isKept(cut) {
		cut++
	}
	for n := cut; n < last; n++ {
		delete(lines, n)
	}
	return lines
}

// fenced returns the selected lines verbatim in a code fence. A gap gets a mark
// that is code in no language, so a model that copies it cannot delete lines unnoticed.
func (sec *section) fenced(lines selection) string {
	f := sec.file
	var b strings.Builder
	first := sec.line
	for lines[first-1] {
		first--
	}
	for n := first; n <= sec.endLine; n++ {
		if lines[n] {
			b.WriteString(strings.TrimSuffix(f.slice(n, n), "\n") + "\n")
		} else if n == first || lines[n-1] {
			b.WriteString("[... cut ...]\n")
		}
	}
	fence := "```"
	language := ""
	for strings.Contains(b.String(), fence) {
		fence += "`"
	}
	if f.src != nil {
		language = f.language.Name
	}
	return fmt.Sprintf("%s%s\n%s%[1]s\n", fence, language, b.String())
}

// title returns the path and name of a section, for a heading.
func (sec *section) title() string {
	switch {
	case sec.name == "":
		return fmt.Sprintf("%s, from line %d", sec.file.path, sec.line)
	case sec.owner != "":
		return fmt.Sprintf("%s, %s.%s", sec.file.path, sec.owner, sec.name)
	}
	return sec.file.path + ", " + clip(sec.name, 80)
}

// quote returns the statement at line n, on one line.
func (f *file) quote(n int) string {
	const longest = 160
	first, last := f.statement(n)
	if len(f.slice(first, last)) > longest {
		first, last = n, n
	}
	var parts []string
	for line := range strings.Lines(f.slice(first, last)) {
		parts = append(parts, strings.TrimSpace(line))
	}
	return "`" + clip(strings.Join(parts, " "), longest) + "`"
}
