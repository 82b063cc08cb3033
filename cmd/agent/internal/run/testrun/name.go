package testrun

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/xrash/smetrics"
)

// A Name is a user's name for some tests, less any file in front of it. It is
// empty if they named only a file.
type Name string

// Words returns the words of the name, without a list of parameters at its end.
func (n Name) Words() []string {
	text := string(n)
	if head, _, found := strings.Cut(text, "["); found && strings.HasSuffix(text, "]") {
		text = head
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordPart(r) })
}

// Title returns the last of the titles that the name joins with " > ".
func (n Name) Title() string {
	titles := strings.Split(string(n), " > ")
	return titles[len(titles)-1]
}

// Among returns the declared names that are words of n. If none is, n may mean a
// subtest of any of them, so all are returned.
func (n Name) Among(declared []string) []string {
	words := n.Words()
	named := slices.DeleteFunc(slices.Clone(declared), func(name string) bool { return !slices.Contains(words, name) })
	if len(named) == 0 {
		return declared
	}
	return named
}

func isWordPart(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) }

// hasWord reports whether text has word, other than inside a longer one.
func hasWord(text, word string) bool {
	apart := func(b byte) bool { return b < 0x80 && !isWordPart(rune(b)) }
	return occurs(text, word, func(before, after string) bool {
		startsWord := before == "" || apart(before[len(before)-1])
		endsWord := after == "" || apart(after[0])
		return startsWord && endsWord
	})
}

// occurs reports whether text has part at a place that fits.
func occurs(text, part string, fits func(before, after string) bool) bool {
	for from := 0; part != ""; from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		from += at
		if fits(text[:from], text[from+len(part):]) {
			return true
		}
	}
	return false
}

// levels writes each way to join the levels of a test's ID as a dot.
var levels = strings.NewReplacer("::", ".", " > ", ".", "#", ".", "$", ".")

// isIn reports whether the name is one or more whole levels of a test's ID.
func (n Name) isIn(id string) bool {
	part := levels.Replace(string(n))
	dottedID := levels.Replace(id)
	if occurs(dottedID, part, isBetweenLevels) {
		return true
	}
	// Some runners join titles with a space.
	_, titles, _ := strings.Cut(id, " > ")
	titles = strings.ReplaceAll(titles, " > ", " ")
	if titles == string(n) || strings.HasPrefix(titles, string(n)+" #") {
		return true
	}
	// Some write a title's spaces as underscores.
	return strings.Contains(part, " ") && occurs(dottedID, strings.ReplaceAll(part, " ", "_"), isBetweenLevels)
}

// isBetweenLevels reports whether the part of an ID between before and after is made of whole levels.
func isBetweenLevels(before, after string) bool {
	starts := before == "" || strings.ContainsAny(before[len(before)-1:], "./")
	ends := after == "" || HasAnyPrefix(after, ".", "/", "[", "(", " (", " .", " #")
	return starts && ends
}

// Nearest returns the names of the few tests that are most like text.
func Nearest(text string, tests []Test) []string {
	const shown, longest = 3, 200
	distance := func(name string) int {
		return smetrics.WagnerFischer(strings.ToLower(text[:min(len(text), longest)]), strings.ToLower(name[:min(len(name), longest)]), 1, 1, 1)
	}
	distances := map[string]int{}
	for _, t := range tests {
		// One row stands for all the parameters of a test.
		name, _, _ := strings.Cut(t.Name, "[")
		if _, seen := distances[name]; !seen {
			distances[name] = min(distance(name), distance(t.Short))
		}
		if _, seen := distances[t.Place.Path]; !seen && t.Place.Path != "" {
			distances[t.Place.Path] = 1 + distance(t.Place.Path)
		}
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return names[:min(len(names), shown)]
}
