package ignore

import "strings"

// A glob has a segment for each name in a path. Git's globs differ from
// doublestar's: they match bytes, know [[:digit:]], and have no braces.
type glob []segment

type segment struct {
	deep  bool // "**": any number of names
	steps []step
}

// A step is a star, or else the set of bytes that may come next.
type step struct {
	star bool
	set  [4]uint64
}

func (s *step) has(c byte) bool { return s.set[c>>6]&(1<<(c&63)) != 0 }

func (s *step) add(lo, hi byte, foldCase bool) {
	for c := uint(lo); c <= uint(hi); c++ {
		s.set[c>>6] |= 1 << (c & 63)
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if foldCase && isLetter {
			s.set[c>>6] |= 1 << ((c ^ 0x20) & 63)
		}
	}
}

// compile returns false for a malformed pattern, which matches nothing.
func compile(pattern string, anchored, foldCase bool) (g glob, ok bool) {
	var steps []step
	endSegment := func() {
		deep := anchored && len(steps) > 1
		for _, s := range steps {
			deep = deep && s.star
		}
		g = append(g, segment{deep: deep, steps: steps})
		steps = nil
	}
	for pattern != "" {
		var s step
		switch pattern[0] {
		case '*':
			s.star = true
			pattern = pattern[1:]
		case '?':
			s.add(0, 255, false)
			pattern = pattern[1:]
		case '[':
			if s, pattern, ok = bracket(pattern[1:], foldCase); !ok {
				return nil, false
			}
		default:
			var c byte
			if c, pattern, ok = literal(pattern); !ok {
				return nil, false
			}
			if c == '/' {
				endSegment()
				continue
			}
			s.add(c, c, foldCase)
		}
		steps = append(steps, s)
	}
	endSegment()
	if g[len(g)-1].deep {
		// "a/**" is what lies inside a, and not a itself.
		g = append(g, segment{steps: []step{{star: true}}})
	}
	return g, true
}

// literal takes one byte, which may be escaped, off the front of s.
func literal(s string) (c byte, rest string, ok bool) {
	if s = strings.TrimPrefix(s, `\`); s == "" {
		return 0, "", false
	}
	return s[0], s[1:], true
}

// bracket parses what follows a "[".
func bracket(s string, foldCase bool) (set step, rest string, ok bool) {
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		var ranges string
		if ranges, s, ok = bracketItem(s); !ok {
			return set, "", false
		}
		for i := 0; i < len(ranges); i += 2 {
			set.add(ranges[i], ranges[i+1], foldCase)
		}
	}
	if negated {
		for i := range set.set {
			set.set[i] = ^set.set[i]
		}
	}
	return set, s[1:], true
}

// bracketItem takes a byte, a range or a class off the front of s, and returns
// it as pairs of first and last bytes.
func bracketItem(s string) (ranges, rest string, ok bool) {
	if item, rest, closed := strings.Cut(s, "]"); closed && isClass(item) {
		ranges = class(item[2 : len(item)-1])
		return ranges, rest, ranges != ""
	}
	lo, s, ok := literal(s)
	hi := lo
	isRange := strings.HasPrefix(s, "-") && !strings.HasPrefix(s, "-]")
	if isRange && len(s) > 1 {
		hi, s, ok = literal(s[1:])
	}
	return string([]byte{lo, max(lo, hi)}), s, ok
}

// isClass reports whether item is like "[:digit:", a class without its last bracket.
func isClass(item string) bool {
	name, opened := strings.CutPrefix(item, "[:")
	return opened && strings.HasSuffix(name, ":")
}

func class(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// match reports whether path matches g. On a mismatch it lets the latest "**" take one
// more name, and tries again. It need not go back to an earlier "**", which could take
// nothing that the latest cannot.
func (g glob) match(path string) bool {
	next := 0
	retry, retryPath := -1, "" // the segment after the latest "**", and the path at that point
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(g) && g[next].deep:
			next++
			retry, retryPath = next, path
		case next < len(g) && matchName(g[next].steps, name):
			next++
			path = rest
		case retry < 0:
			return false
		default:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		}
	}
	return next == len(g)
}

// matchName matches one name. It backtracks over stars as match does over "**".
func matchName(steps []step, name string) bool {
	if len(steps) == 0 {
		return false
	}
	// Most rules are like "*.o", and most names fail them on the last byte.
	if last := &steps[len(steps)-1]; !last.star && !last.has(name[len(name)-1]) {
		return false
	}
	next := 0
	retry, retryAt := -1, 0 // the step after the latest star, and the offset at that point
	for at := 0; at < len(name); {
		switch {
		case next < len(steps) && steps[next].star:
			next++
			retry, retryAt = next, at
		case next < len(steps) && steps[next].has(name[at]):
			next++
			at++
		case retry < 0:
			return false
		default:
			retryAt++
			next, at = retry, retryAt
		}
	}
	for next < len(steps) && steps[next].star {
		next++
	}
	return next == len(steps)
}
