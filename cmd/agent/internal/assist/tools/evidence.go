package tools

import (
	"context"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
)

const evidenceBytes = 4000

// A Locator ranks the code behind a failing run of a scope.
type Locator interface {
	Locate(ctx context.Context, scope string, failure *testrun.Report, hint string) (*locate.Evidence, error)
}

// Evidence returns what a fix would tell a model of a failing run, and the numbers
// of the lines, for an answer to name. The code in it counts as read.
func (b *Toolbox) Evidence(ctx context.Context, scope string, failure *testrun.Report, hint string) (text string, shown []locate.Excerpt, err error) {
	evidence, err := b.Locator.Locate(ctx, scope, failure, hint)
	if err != nil {
		return "", nil, err
	}
	text, shown = evidence.Brief(min(evidenceBytes, b.Limit/2), 0)
	if len(shown) == 0 {
		return text, nil, nil
	}
	for _, suspect := range shown {
		b.Guard.Saw(suspect.Path)
	}
	text += "\nThe most suspect lines:\n"
	pointed := shown[:min(len(shown), 3)]
	if evidence.Leads() {
		pointed = shown[:1]
	}
	for _, suspect := range pointed {
		for line := range strings.Lines(evidence.Quote(suspect, 2)) {
			text += fmt.Sprintf("%s, %s", suspect.Path, line)
		}
	}
	return text, shown, nil
}
