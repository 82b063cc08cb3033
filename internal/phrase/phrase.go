// Package phrase has the wording that both programs share. That includes the sentences
// that agent writes into a proposal and approve recognises by their text.
package phrase

import "strings"

const (
	// ModelsTest is a caveat about who wrote a patch, not about its trial. It is therefore
	// kept when a part of the patch is taken, and when the patch is tried again.
	ModelsTest = "a model wrote the new test, so check that it expects the right thing"
	// NoReason is the rationale of a reply that is only code.
	NoReason = "The model gave no reason."
	// CheckMeaning ends the rationale of an edit that only the tests chose.
	CheckMeaning = "Check that it is what the code means."
	// CheckLoss ends the rationale of a patch that undoes the user's change.
	CheckLoss = "Check that it loses nothing that you meant."
	// EditedSince follows a rationale that is older than its patch.
	EditedSince = "The patch was edited after this was written."
	// FailsCheck starts a verdict's reason when a check failed, rather than a test.
	FailsCheck = "the tests pass, but the check "
)

// WithoutReviewNotes returns a rationale without the sentences that agent adds for
// whoever reviews the patch. It knows them by their whole text, since a proposer's
// own reason may well start with "Check that".
func WithoutReviewNotes(rationale string) string {
	for _, note := range []string{NoReason, CheckMeaning, CheckLoss, EditedSince} {
		// The space before a note goes with it, so that no gap is left.
		rationale = strings.NewReplacer(" "+note, "", "\n"+note, "", note, "").Replace(rationale)
	}
	return strings.TrimSpace(rationale)
}

// BugIn returns the report in a recorded goal, or "" if the goal is another.
// The goal may have been quoted for either kind of shell.
func BugIn(goal string) string {
	word, isBug := strings.CutPrefix(goal, "--bug ")
	switch {
	case !isBug:
		return ""
	case len(word) > 1 && word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], `'\''`, "'")
	case len(word) > 1 && word[0] == '"':
		return strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
	}
	return word
}
