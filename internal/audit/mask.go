package audit

import (
	"regexp"
	"strings"
	"sync"
)

const (
	masked   = "[masked]"
	maxValue = 2100 // bytes of one logged value, which is enough for a whole URL
)

// secretShapes is compiled on first use, to keep approve's start quick. The
// first group of each pattern is the context to keep.
var secretShapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`()-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)`),
		regexp.MustCompile(`(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{12,}`),
		regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|api[_-]?key|access[_-]?key|credential)\w*\\?["']?\s*[:=]\s*\\?["']?)[^\s"'&]+`),
		regexp.MustCompile(`(://)[^/\s@]+(?:@[^/\s@]+)*@`),
		regexp.MustCompile(`()\b(?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}`),
	}
})

// Redact masks the log's known secrets in s, and nothing else.
func (l Log) Redact(s string) string {
	for _, secret := range l.Secrets {
		// A local server accepts any word as its key. Masking a short one, such as "x", would
		// garble the log and protect nothing.
		if len(secret) >= 8 {
			s = strings.ReplaceAll(s, secret, masked)
		}
	}
	return s
}

// mask shortens s, and hides both the known secrets and what looks like one.
func (l Log) mask(s string) string {
	if s == "" {
		return s
	}
	if s = l.Redact(s); len(s) > maxValue {
		s = strings.ToValidUTF8(s[:maxValue], "") + "..."
	}
	for _, shape := range secretShapes() {
		s = shape.ReplaceAllString(s, "${1}"+masked)
	}
	return s
}
