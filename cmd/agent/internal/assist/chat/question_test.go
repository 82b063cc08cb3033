package chat

import "testing"

func TestWhichMessagesAreAboutAFailure(t *testing.T) {
	for message, want := range map[string]bool{
		"Why does the test fail?":         true,
		"test_total is red, any idea?":    true,
		"What's wrong with the cart?":     true,
		"where is the bug":                true,
		"TestTotal won't pass":            true,
		"Where are errors handled?":       false,
		"What does test_total cover?":     false,
		"Why is the debugger slow to end": false,
	} {
		if got := IsAboutFailure(message); got != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}

func TestWhichMessagesOnlyAskForAFix(t *testing.T) {
	for message, want := range map[string]bool{
		"fix it":                               true,
		"OK, please fix the failing test now.": true,
		"Can you fix that?":                    true,
		"fix it, but keep the signature":       false,
		"don't fix it":                         false,
		"How would you fix it?":                false,
	} {
		if got := AsksOnlyForFix(message); got != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}
