package reply

import (
	"regexp"
	"strings"
)

var (
	// As in "replace `a` with `b`", "change the `a` on line 3 to `b`" and "`a` should be `b`". The groups are a and b.
	oldThenNew = regexp.MustCompile("(?i)\\b(?:replac|chang|swap)\\w* [^`.\n]{0,30}`([^`\n]+)`[^`.\n]{0,40}? (?:with|to|by|for) [^`.\n]{0,30}`([^`\n]+)`" +
		"|`([^`\n]+)` (?:should|must) (?:be|read)(?: changed to| replaced (?:with|by))? `([^`\n]+)`")
	// As in "use `b` instead of `a`".
	newThenOld = regexp.MustCompile("(?i)\\b(?:should (?:use|be)|use) [^`.\n]{0,20}`([^`\n]+)` (?:instead of|in place of|rather than) [^`.\n]{0,20}`([^`\n]+)`")
)

// InWords returns the last change that a reply with no block gives in a sentence, as one block, or nil.
func InWords(prose string) []Block {
	var old, replacement string
	for _, m := range newThenOld.FindAllStringSubmatch(prose, -1) {
		old, replacement = m[2], m[1]
	}
	for _, m := range oldThenNew.FindAllStringSubmatch(prose, -1) {
		old, replacement = m[1]+m[3], m[2]+m[4]
	}
	if old == replacement {
		return nil
	}
	return []Block{{Code: replacement, Search: &old, isInWords: true}}
}

// placeSentence makes a change that was given in words, in the first place shown that has the old text just once.
func (m *merger) placeSentence(p *piece) {
	for _, t := range m.candidates(p) {
		lines := strings.SplitAfter(t.text, "\n")
		for _, place := range t.shown {
			from, to := min(place.Line-1, len(lines)), min(place.EndLine, len(lines))
			code := strings.Join(lines[from:to], "")
			if found := wholeMatches(code, *p.Search); len(found) == 1 {
				at := len(strings.Join(lines[:from], "")) + found[0][0]
				t.text = t.text[:at] + p.Code + t.text[at+len(*p.Search):]
				p.placed = true
				return
			}
		}
	}
}

// wholeMatches finds a text where it is not a part of a longer word or operator.
func wholeMatches(code, text string) (found [][]int) {
	joins := regexp.MustCompile(`^(?:\w\w|[-+*/<>=!&|]{2})$`)
	for _, at := range regexp.MustCompile(regexp.QuoteMeta(text)).FindAllStringIndex(code, -1) {
		before, after := code[max(at[0]-1, 0):at[0]+1], code[at[1]-1:min(at[1]+1, len(code))]
		if !joins.MatchString(before) && !joins.MatchString(after) {
			found = append(found, at)
		}
	}
	return found
}
