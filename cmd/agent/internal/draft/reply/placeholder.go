package reply

import (
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
)

const (
	ellipsis = "..."
	cutMark  = "[... cut ...]" // marks the lines that were left out of the code that the model was shown
	// Two pieces of code that are at least this alike are taken for versions of each other.
	closeCopy = 0.65
)

var (
	// omissionWords are how a model says in English that it left code out. They only add to
	// the other evidence, since a placeholder may be in any human language.
	omissionWords = regexp.MustCompile(`(?i)\b(unchanged|unmodified|omitted|snip|as (before|above)|(stays?|remains?) the same|same as|` +
		`rest of|(existing|previous|original|remaining|other|same)( \w+)? (code|logic|lines|checks|methods|implementation|body))\b`)
	placeholderSigns = spec.Phrases{"#", "/", "{/*", "--", "<!--", ";", "%", ellipsis, "[" + ellipsis, "(" + ellipsis}
	// anyComment matches any text. Group 2 is the text without the marks that open and close a comment.
	anyComment = regexp.MustCompile(`(?s)^(\{?/\*+|//+|#+|--|<!--|;+|%+)?\s*(.*?)\s*(\*/\}?|-->)?$`)
)

// A suspicion is how surely a comment stands for code that was left out.
type suspicion int

const (
	unsuspected suspicion = iota
	possible              // it more likely explains the code that follows
	likely
	certain
)

// suspicionOf returns how surely a comment is a placeholder, by its words alone.
func suspicionOf(comment string) suspicion {
	const longest = 200
	if len(comment) > longest {
		return unsuspected
	}
	words := anyComment.FindStringSubmatch(comment)[2]
	words = strings.ReplaceAll(strings.Trim(words, `()[]<>"' `), "…", ellipsis)
	opens, closes := strings.HasPrefix(words, ellipsis), strings.HasSuffix(words, ellipsis)
	isEnclosed := opens && closes
	hasEllipsis := opens || closes
	omits := omissionWords.MatchString(words)
	switch {
	case isEnclosed, hasEllipsis && omits:
		return certain
	case hasEllipsis, omits:
		return likely
	}
	return unsuspected
}
