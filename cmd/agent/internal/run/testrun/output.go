package testrun

import (
	"bytes"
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

// A Capture keeps the first and the last bytes written to it.
type Capture struct {
	mu         sync.Mutex
	Keep       int // bytes to keep at each end
	head, tail []byte
	cut        bool
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(p), c.Keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	rest := p[n:]
	if len(c.tail)+len(rest) > 2*c.Keep {
		c.cut = true
		rest = rest[max(0, len(rest)-c.Keep):]
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-(c.Keep-len(rest)):]...)
	}
	c.tail = append(c.tail, rest...)
	return len(p), nil
}

// Forget drops what was written so far.
func (c *Capture) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.head = nil
	c.tail = nil
	c.cut = false
}

// Add writes s.
func (c *Capture) Add(s string) { _, _ = c.Write([]byte(s)) }

func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut || len(c.tail) > c.Keep {
		return string(c.head) + cutMark + string(c.tail[len(c.tail)-c.Keep:])
	}
	return string(c.head) + string(c.tail)
}

// A LineWriter hands each line to a parser, less whatever lies past maxLine.
type LineWriter struct {
	mu      sync.Mutex
	Each    func(line []byte)
	pending []byte
}

func (w *LineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	rest := p
	for whole := true; whole; {
		var line []byte
		line, rest, whole = bytes.Cut(rest, []byte("\n"))
		w.pending = append(w.pending, line[:min(len(line), maxLine-len(w.pending))]...)
		if whole {
			w.Each(bytes.TrimSuffix(w.pending, []byte("\r")))
			w.pending = w.pending[:0]
		}
	}
	return len(p), nil
}

// Flush hands over a last line that has no line end.
func (w *LineWriter) Flush() {
	if len(w.pending) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}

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
	escapes = Pattern(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)
	address = Pattern(`( at 0x)[0-9a-fA-F]{6,}`)
	ourOwn  = Pattern(`^rootdir: |countersign_\w+\.\w+`) // lines about the sandbox or the helper scripts
	timing  = Pattern(`(?m)(?: in |\t| \(|Time elapsed: |Total time: +|duration_ms:? |Time: +|Duration +)\d+(?:\.\d+)? ?(?:m?s\b\)?|$)`)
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

// steady drops what differs between two runs of the same code.
func (run *Run) steady(s string) string {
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
