package reply

import (
	"strings"
	"testing"
)

func TestAReplyIsStoppedOnlyOnceItHasNothingMoreToGive(t *testing.T) {
	const block = "```python\ndef f():\n    return 1\n```\n"
	chatter := strings.Repeat("This makes the test pass. ", 25) + "\n"
	for text, want := range map[string]bool{
		block + chatter:            true,
		block + "Again:\n" + block: true,
		block:                      false,
		chatter:                    false,
		block + "That is all.\n":   false,
		block + chatter + "The caller changes too:\n":                          false,
		block + "And:\n```python\ndef f():\n    return 1\n":                    false,
		"```python\ndef f():\n    \"\"\"Use:\n```\n" + chatter:                 false,
		block + "And:\n```python\n" + strings.Repeat("total += price()\n", 40): false,
	} {
		if got := RunsOn(text) != nil; got != want {
			t.Errorf("got %v for\n%s", got, text)
		}
	}
}

func TestGoesInCircles(t *testing.T) {
	const round = "    if value is None:\n        return default\n\n"
	for text, want := range map[string]bool{
		strings.Repeat(round, 15):                  true,
		strings.Repeat("It should be 5.\n", 40):    true,
		strings.Repeat("It is 4. It is not. ", 40): true,
		strings.Repeat(round, 3):                   false,
		strings.Repeat("    }\n", 12):              false,
		strings.Repeat(round, 15) + "    return\n": false,
	} {
		if GoesInCircles(text) != want {
			t.Errorf("got %v for\n%s", !want, text)
		}
	}
}

func TestTakenBack(t *testing.T) {
	const block = "```python\ndef f():\n    return 1\n```\n"
	const round = block + "However, that is not it.\n"
	for text, want := range map[string][2]bool{
		round:         {true, false},
		round + round: {true, true},
		block + "However, `g` must also change:\n": {},
		block + "But `g` has the same fault:\n":    {},
	} {
		if blocks, again := TakenBack(text); [2]bool{blocks != nil, again} != want {
			t.Errorf("got %v, %v for\n%s", blocks, again, text)
		}
	}
}
