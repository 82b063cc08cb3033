// Package grep finds the lines of a text that match a regular expression, in
// linear time and bounded memory.
//
// It agrees with package regexp on each line, and is there because regexp is
// too slow for a whole repository: it first looks for literal text that a match
// must hold, and then runs an automaton on only those lines. It has no
// submatches, and no match spans lines.
package grep

import (
	"bytes"
	"fmt"
	"iter"
	"regexp/syntax"
	"unicode/utf8"
)

const (
	excerptLen = 300 // characters
	afterMatch = 100 // how many of those follow the match, if the line has them
)

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog    *syntax.Prog
	needles []needle // a matching line holds one of them; nil if none is known
}

// Compile takes expr as a regular expression, or else as literal text.
func Compile(expr string) (*Pattern, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		if re, err = syntax.Parse(expr, syntax.Literal); err != nil {
			return nil, fmt.Errorf("the pattern %q is not valid UTF-8", expr)
		}
	}
	re = re.Simplify()
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	return &Pattern{prog: prog, needles: required(re)}, nil
}

// A Scanner searches one text at a time, for one goroutine.
type Scanner struct {
	dfa    *dfa
	finder finder
	line   int // the number of the line that comes next
	// A line that is longer than a block comes in pieces. state is where the automaton
	// stands in it, and tail is the end of the previous piece. Between lines, tail is
	// empty.
	state state
	tail  []byte
}

// NewScanner returns a scanner at the start of a text.
func (p *Pattern) NewScanner() *Scanner {
	return &Scanner{dfa: newDFA(p.prog), finder: newFinder(p.needles), line: 1}
}

// Reset starts a new text.
func (s *Scanner) Reset() {
	s.line = 1
	s.endLongLine()
}

func (s *Scanner) endLongLine() {
	s.state = start
	s.tail = s.tail[:0]
}

// Scan yields the number of each matching line in the text's next block, and
// about 300 characters of it. Lines end in LF or CRLF. A block ends where a line
// or the text does, unless it is partial: then it holds no line end, and stops
// between two characters.
func (s *Scanner) Scan(block []byte, partial bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		if partial || len(s.tail) > 0 {
			var piece []byte
			piece, at = lineAt(block, 0)
			if text, ok := s.scanPiece(piece, partial); ok && !yield(s.line, text) {
				return
			}
		}
		counted := 0
		for s.finder.reset(block); at < len(block); {
			if at = s.finder.nextLine(at); at < 0 {
				break
			}
			line, next := lineAt(block, at)
			if state, end := s.dfa.run(start, line, true); state == matched {
				s.line += countLines(block[counted:at])
				counted = at
				if !yield(s.line, excerpt(line, end, false)) {
					return
				}
			}
			at = next
		}
		s.line += countLines(block[counted:])
	}
}

// scanPiece goes on with a line that is longer than a block.
func (s *Scanner) scanPiece(piece []byte, partial bool) (text string, ok bool) {
	if s.state >= start {
		var end int
		if s.state, end = s.dfa.run(s.state, piece, !partial); s.state == matched {
			text = excerpt(append(s.tail, piece...), len(s.tail)+end, partial)
			ok = true
		}
	}
	if !partial {
		s.endLongLine()
		return text, ok
	}
	const keep = (excerptLen + 1) * utf8.UTFMax
	s.tail = append(s.tail, piece[max(0, len(piece)-keep):]...)
	s.tail = s.tail[max(0, len(s.tail)-keep):]
	return text, ok
}

func countLines(b []byte) int { return bytes.Count(b, []byte("\n")) }

// lineAt returns the line that starts at block[at], without its end, and where
// the next one starts.
func lineAt(block []byte, at int) (line []byte, next int) {
	n := bytes.IndexByte(block[at:], '\n')
	if n < 0 {
		return block[at:], len(block)
	}
	if line = block[at : at+n]; n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	return line, at + n + 1
}

// excerpt returns the part of line around a match that ends at end.
func excerpt(line []byte, end int, partial bool) string {
	from, to := 0, len(line)
	if len(line) > excerptLen {
		from, to = end, end
		for n := 0; n < excerptLen; n++ {
			growRight := n < afterMatch || from == 0
			if growRight && to < len(line) {
				_, size := utf8.DecodeRune(line[to:])
				to += size
			} else {
				_, size := utf8.DecodeLastRune(line[:from])
				from -= size
			}
		}
	}
	text := string(bytes.ToValidUTF8(line[from:to], []byte("\ufffd")))
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) || partial {
		text += "…"
	}
	return text
}
