package testrun

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Bounds on text, in bytes.
const (
	MaxOutput  = 12000    // Report.Output
	MaxMessage = 1500     // Test.Message
	maxLine    = 64 << 10 // one line given to a parser
)

const cutMark = "\n[... cut ...]\n"

// clip cuts the middle out of s, so that at most limit bytes are left.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	room := limit - len(cutMark)
	if room <= 0 {
		return strings.ToValidUTF8(s[:max(limit, 0)], "")
	}
	head, tail := s[:room*2/3], s[len(s)-room/3:]
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	return strings.ToValidUTF8(head+cutMark+tail, "")
}

// Pattern compiles on first use: most runs need few of this package's patterns.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// A terminal's control sequences: ESC [ as for a colour, and ESC ] as for a title or a link.
	escapes      = Pattern(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)
	address      = Pattern(`( at 0x)[0-9a-fA-F]{6,}`)
	aboutHelpers = Pattern(`^rootdir: |countersign_\w+\.\w+`) // lines about the sandbox or the helper scripts
	// A duration with what leads up to it, as in " in 0.12s", " (3 ms)" and "duration_ms: 1.5".
	timing = Pattern(`(?m)(?: in |\t| \(|Time elapsed: |Total time: +|duration_ms:? |Time: +|Duration +)\d+(?:\.\d+)? ?(?:m?s\b\)?|$)`)
)

// Plain drops colour and control codes, and mends invalid UTF-8.
func Plain(s string) string {
	if strings.Contains(s, "\x1b") {
		s = escapes().ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		isLayout := r == '\n' || r == '\t'
		if unicode.IsControl(r) && !isLayout {
			return -1
		}
		return r
	}, strings.ToValidUTF8(s, string(utf8.RuneError)))
}

// withoutVaryingParts drops what differs between two runs of the same code.
func (run *Run) withoutVaryingParts(s string) string {
	if strings.Contains(s, " at 0x") {
		s = address().ReplaceAllString(s, "$1...")
	}
	if strings.ContainsAny(s, `/\`) {
		s = run.tempPath().ReplaceAllString(s, "<tmp>")
	}
	return s
}

// tempPath matches the path of a temporary folder, as the toolchains name them.
func (run *Run) tempPath() *regexp.Regexp {
	if run.temp == nil {
		names := []string{`\.?tmp\w{6,8}\b`}
		for _, t := range run.project.Toolchains {
			if t.TempFolders != "" {
				names = append(names, t.TempFolders)
			}
		}
		run.temp = regexp.MustCompile(`(?:[A-Za-z]:)?(?:[/\\]+[\w.~-]+)*[/\\]+(?:` + strings.Join(names, "|") + ")")
	}
	return run.temp
}

// WithoutLines drops the lines that match.
func WithoutLines(s string, re *regexp.Regexp) string {
	var kept strings.Builder
	for line := range strings.Lines(s) {
		if !re.MatchString(strings.TrimRight(line, "\r\n")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
