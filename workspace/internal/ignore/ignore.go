// Package ignore matches paths against the rules of .gitignore files, as
// gitignore(5) describes them.
//
// It reads no file and judges one path at a time: the caller must not enter a
// folder that is ignored. No pattern takes more than polynomial time.
package ignore

import (
	"slices"
	"strings"
)

// Rules are the ignore files that apply in a folder. Nil ignores nothing.
type Rules struct {
	outer  *Rules
	prefix string // the folder that holds the file, with its slash
	rules  []rule
}

type rule struct {
	glob     glob
	negated  bool
	dirOnly  bool
	anchored bool // matched against the path, not the base name
}

// With returns r overridden by the ignore file that lies in dir ("." for the
// top) and holds text. With foldCase, ASCII case does not count, as under git's
// core.ignoreCase.
func (r *Rules) With(dir, text string, foldCase bool) *Rules {
	inner := &Rules{outer: r}
	if dir != "." {
		inner.prefix = dir + "/"
	}
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if rule, ok := parse(strings.TrimSuffix(line, "\r"), foldCase); ok {
			inner.rules = append(inner.rules, rule)
		}
	}
	if len(inner.rules) == 0 {
		return r
	}
	slices.Reverse(inner.rules) // the last one that matches decides
	return inner
}

func parse(line string, foldCase bool) (r rule, ok bool) {
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line, _, _ = strings.Cut(line, "\x00")
	line, r.negated = strings.CutPrefix(trimSpaces(line), "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.glob, ok = compile(strings.TrimPrefix(line, "/"), r.anchored, foldCase)
	return r, ok && line != ""
}

// trimSpaces drops final spaces, but not one that is escaped.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if slashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); slashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// Match reports whether path is ignored. It must lie under the folder of each
// ignore file in r.
func (r *Rules) Match(path string, isDir bool) bool {
	base := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.outer {
		for i := range r.rules {
			rule := &r.rules[i]
			if rule.dirOnly && !isDir {
				continue
			}
			subject := base
			if rule.anchored {
				subject = path[len(r.prefix):]
			}
			if rule.glob.match(subject) {
				return !rule.negated
			}
		}
	}
	return false
}
