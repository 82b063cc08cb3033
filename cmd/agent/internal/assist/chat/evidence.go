package chat

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/locate"
	"countersign/internal/audit"
)

const (
	evidenceBytes = 9000
	// FixTokens is the length of a reply with a fix, if the size of the code is not known.
	FixTokens = 1024
)

// Page returns one page of evidence, or the first again when there are no more. The user's
// hint ends it.
func (c *Chat) Page(evidence *locate.Evidence, page int, hint string) (brief string, shown []locate.Excerpt) {
	// No more bytes than the context has tokens leaves two thirds of it free.
	budget := min(evidenceBytes, c.Info.Context)
	brief, shown = evidence.Brief(budget, page)
	if len(shown) == 0 && page > 0 {
		brief, shown = evidence.Brief(budget, 0)
	}
	if hint != "" {
		brief += "\nThe user says: " + hint + "\n"
	}
	return brief, shown
}

// CanWiden reports whether the context holds a second page of evidence, and the replies to both.
func (c *Chat) CanWiden() bool { return c.Info.Context >= evidenceBytes*4/3 }

// Further returns the suspects of a later page, to follow the first in the same exchange.
func (c *Chat) Further(evidence *locate.Evidence, page int) (code string, shown []locate.Excerpt) {
	return evidence.Further(evidenceBytes, page)
}

// LogShown notes in the audit log which files a text for the model quotes.
func (c *Chat) LogShown(text string, shown []locate.Excerpt) error {
	var paths []string
	for _, e := range shown {
		paths = append(paths, e.Path)
	}
	return c.Tools.Audit.Write(audit.Entry{Event: "shown", Bytes: len(text), Detail: strings.Join(slices.Compact(paths), ", ")})
}
