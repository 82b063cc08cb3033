package expect

import (
	"regexp"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/run/testrun"
)

// A mismatch is two values that a test found unequal. Which of them it expected is not known.
type mismatch struct {
	test  testrun.Test
	at    testrun.Place // the check
	sides [2]string
	// printed says that the sides come from a message, so a string may have no quotes.
	printed bool
	message string
}

const (
	wanted = `(?:expected|expecting|wanted|want|exp|should be)`
	given  = `(?:got|have|was|actual|received|found|returned|result)`
	gap    = `(?:\s*[:=])?[ \t]*`
	but    = `[,;.]?\s+(?:but +|\()?`
)

var (
	// A test that goes on after a failure starts each further message with its place.
	nextComplaint = testrun.Pattern(`(?m)^[\w./-]+\.\w+:(\d+): `)
	// The ways in which messages give both values.
	sayings = []func() *regexp.Regexp{
		testrun.Pattern(`expected: <(.*)> but was: <(.*)>|expected:<(.*)> but was:<(.*)>`),
		testrun.Pattern(`(?im)\b` + wanted + `\b` + gap + `(".*")` + but + given + `\b` + gap + `(".*")$`),
		testrun.Pattern(`(?im)\b` + wanted + `\b` + gap + `(.+?)` + but + given + `\b` + gap + `(.+?)(?: instead| for .*)?$`),
		testrun.Pattern(`(?im)(?:\b` + given + `\b|\) =)` + gap + `(.+?)` + but + wanted + `\b` + gap + `(.+?)$`),
		testrun.Pattern(`^(.+) != (.+)$`),
	}
)

// mismatchesOf returns nothing for a test that ended in an error, or whose values are not known.
func mismatchesOf(test testrun.Test) (all []mismatch) {
	if !cause.IsMismatch(test) {
		return nil
	}
	m := mismatch{test: test, at: test.Place, message: test.Message}
	if len(test.Frames) > 0 {
		m.at = test.Frames[0]
	}
	if test.Compared != nil {
		m.sides = [2]string(test.Compared)
		return []mismatch{m}
	}
	m.printed = true
	lines := nextComplaint().FindAllStringSubmatch(test.Message, -1)
	for i, complaint := range nextComplaint().Split(test.Message, -1) {
		if i > 0 {
			m.at.Line, _ = strconv.Atoi(lines[i-1][1])
		}
		m.message = complaint
		if sides := sidesIn(complaint); sides != nil {
			m.sides = [2]string(sides)
			all = append(all, m)
		}
	}
	return all
}

func sidesIn(message string) []string {
	for _, saying := range sayings {
		m := saying().FindStringSubmatchIndex(message)
		var sides []string
		for i := 2; i < len(m); i += 2 {
			if m[i] >= 0 {
				sides = append(sides, message[m[i]:m[i+1]])
			}
		}
		isWhole := len(sides) == 2 && !strings.Contains(sides[0]+sides[1], "[... cut")
		if isWhole {
			return sides
		}
	}
	return nil
}

// actual returns the value that a literal was compared with, or nil if the literal is neither side.
func (m mismatch) actual(literal *value, parsed [2]*value) *value {
	for i, side := range m.sides {
		switch other := m.sides[1-i]; {
		case m.printed && literal.form == text && literal.text == side:
			return &value{form: text, text: other}
		case literal.equals(parsed[i]):
			return parsed[1-i]
		}
	}
	return nil
}
