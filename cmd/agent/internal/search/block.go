package search

import "countersign/cmd/agent/internal/syntax"

// block returns the header and the body of the compound statement at i.
func (u *unit) block(i int) (header, body span) {
	if !u.python() {
		open := u.seek(u.statement(i), "{")
		if u.Is(open, "{") {
			return span{i, open}, u.inside(open)
		}
		return span{i, open}, u.statement(open)
	}
	header = span{i, u.seek(u.statement(i), ":")}
	end, depth := u.statement(i).hi, len(u.indent(i))
	for end < u.Len() && len(u.indent(end)) > depth {
		end = u.statement(end).hi
	}
	return header, span{header.hi + 1, end}
}

// outer returns the first token of the statement whose body holds token i, or -1.
func (u *unit) outer(i int) int {
	i = u.head(i)
	if !u.python() {
		if i = u.parent(i); i < 0 {
			return -1
		}
		for i = u.head(i - 1); u.lang == syntax.Go && u.Is(i-1, ";"); {
			i = u.head(i - 1)
		}
		return i
	}
	depth := len(u.indent(i))
	for i >= 0 && len(u.indent(i)) >= depth {
		i = u.head(i - 1)
	}
	return i
}

// sibling returns the first token of the statement before the one at i in the
// same block, or -1.
func (u *unit) sibling(i int) int {
	if !u.python() {
		if i == 0 || u.Is(i-1, "{") {
			return -1
		}
		return u.head(min(i-1, u.Partner(i-1)))
	}
	depth := len(u.indent(i))
	for i = u.head(i - 1); i >= 0 && len(u.indent(i)) > depth; {
		i = u.head(i - 1)
	}
	if i < 0 || len(u.indent(i)) < depth {
		return -1
	}
	return i
}

// loop returns the first token of the innermost loop round token i, or -1.
func (u *unit) loop(i int) int {
	for i = u.outer(i); i >= 0 && !u.Is(i, "for", "while", "loop", "do"); {
		i = u.outer(i)
	}
	return i
}

func (u *unit) inLoop(i int) bool { return u.loop(i) >= 0 }

// simple returns the statement at i if it has no body and its lines to itself.
func (u *unit) simple(i int) (span, bool) {
	s := u.statement(i)
	keyword := u.kind(i) == syntax.Keyword && !u.atom(i) &&
		!u.Is(i, "return", "break", "continue", "raise", "throw", "del", "yield", "await", "defer", "let", "const", "var", "int", "long", "double", "boolean")
	entry := !u.python() && (u.Is(i+1, ":") || u.Is(s.hi-1, ",") || u.seek(s, "=>") < s.hi && u.lang == syntax.Rust)
	return s, u.starts(i) && u.StartsLine(i) && (u.StartsLine(s.hi) || s.hi == u.Len()) && !keyword && !entry &&
		u.kind(i) != syntax.String && !u.Is(i, "{", "}", "@", "#", "") && !u.Is(s.hi-1, ":", "}")
}

// last reports whether the statement s ends its block.
func (u *unit) last(s span) bool {
	if u.python() {
		return s.hi == u.Len() || len(u.indent(s.hi)) < len(u.indent(s.lo))
	}
	return u.Is(s.hi, "}")
}

// step returns one level of the indentation that is used round token i.
func (u *unit) step(i int) string {
	inner := u.indent(i)
	if o := u.outer(i); o >= 0 && len(u.indent(o)) < len(inner) {
		return inner[len(u.indent(o)):]
	}
	return "    "
}
