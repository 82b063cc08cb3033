// Package grep finds the lines of a text that match a regular expression.
package grep

import (
	"bytes"
	"iter"
	"regexp"
)

// A Pattern is a compiled expression.
type Pattern struct{ re *regexp.Regexp }

// Compile takes expr as a regular expression, or else as literal text.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		re, err = regexp.Compile(regexp.QuoteMeta(expr))
	}
	return &Pattern{re}, err
}

// A Scanner searches one text at a time.
type Scanner struct {
	*Pattern
	line int
}

// NewScanner returns a scanner for one goroutine.
func (p *Pattern) NewScanner() *Scanner { return &Scanner{Pattern: p} }

// Reset starts a new text.
func (s *Scanner) Reset() { s.line = 0 }

// Scan yields the number and text of each matching line in the next block.
func (s *Scanner) Scan(block []byte, _ bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for line := range bytes.Lines(block) {
			s.line++
			if line = bytes.TrimRight(line, "\r\n"); s.re.Match(line) && !yield(s.line, string(line)) {
				return
			}
		}
	}
}
