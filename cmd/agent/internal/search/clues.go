package search

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/testrun"
)

// clues is what the failure's own words say about the kind of fault.
type clues struct {
	blamed   map[string]bool // the words of complaints about a name
	numbers  []string        // the first few that the failures show
	offByOne bool            // two of them differ by one
	fraction bool            // one of them is no integer
	sign     bool            // two of them differ by their sign
	bounds   bool
	null     bool
	empty    bool
	arity    bool
	endless  bool // it hangs, or recurses for ever
	hangs    bool
	unbuilt  bool
}

func readClues(report *testrun.Report) *clues {
	const mostFailures = 8
	c := &clues{blamed: map[string]bool{}, unbuilt: report.Status == testrun.BuildError}
	var all strings.Builder
	failures := report.Failures()
	for _, t := range failures[:min(len(failures), mostFailures)] {
		all.WriteString(t.Message + "\n")
		gist, _, _ := strings.Cut(t.Message, "\n")
		if !c.readNumbers(gist) {
			c.readNumbers(t.Message)
		}
	}
	if len(failures) == 0 {
		all.WriteString(report.Output)
	}
	for line := range strings.Lines(all.String()) {
		if mentions(line, "not defined", "undefined:", " undefined (", "cannot find", "symbol:", "has no attribute", "is not a function",
			"no method named", "no field", "not used", "cannot access local", "before assignment", "Did you mean", "is not callable") {
			for _, word := range words(line) {
				c.blamed[word] = true
			}
		}
	}
	said := all.String()
	c.bounds = mentions(said, "IndexError", "out of range", "out of bounds", "OutOfBounds", "with overflow")
	c.null = mentions(said, "None", "null", "Null", "nil pointer", "undefined")
	c.empty = c.bounds || mentions(said, "by zero", "ZeroDivision", "empty", "Empty", "NaN", "NoSuchElement", "StopIteration")
	c.arity = mentions(said, "argument", "cannot be applied")
	c.hangs = report.Status == testrun.TimedOut
	c.endless = c.hangs || mentions(said, "Recursion", "call stack", "stack overflow", "StackOverflow", "overflowed its stack")
	return c
}

// readNumbers notes the numbers of a short message, and reports whether it did.
func (c *clues) readNumbers(message string) bool {
	const mostInMessage, mostKept = 6, 6
	fields := strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]{}<>,;=`", r) })
	var values []float64
	var texts []string
	for _, field := range fields {
		if v, err := strconv.ParseFloat(field, 64); err == nil && !math.IsInf(v, 0) && !math.IsNaN(v) {
			values, texts = append(values, v), append(texts, field)
		}
	}
	if len(values) == 0 || len(values) > mostInMessage {
		return false
	}
	for i, v := range values {
		c.fraction = c.fraction || v != math.Trunc(v)
		if !slices.Contains(c.numbers, texts[i]) && len(c.numbers) < mostKept {
			c.numbers = append(c.numbers, texts[i])
		}
	}
	if n := len(values); n >= 2 {
		got, want := values[n-2], values[n-1]
		c.offByOne = c.offByOne || math.Abs(got-want) == 1
		c.sign = c.sign || got == -want && got != 0
	}
	return true
}

func mentions(s string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(s, p) })
}

func words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
