package cause

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// An Inquiry finds the causes of one goal's failures, with no patch and then with each
// better one. It is not safe for concurrent use.
type Inquiry struct {
	Project testrun.Project
	// Services describes the addresses that a run could not connect to.
	Services func(ctx context.Context, addresses []string) []sandbox.Service
	// Keep says that the user's change is meant, and EditTests that the tests may follow it.
	Keep, EditTests bool

	// Edits are the project's files once the renames have been followed. It is nil if there are none.
	Edits   *rename.Project
	Renames []*rename.Followed

	recent *recent
	whens  map[*rename.Followed]string // each says whether the rename is committed
	mended map[string]bool             // the tests that pass once the renames are followed
	silent map[string]Cause            // by test: a service that it needs, though its message does not say so
	blame  *Blame

	upgrades *[]upgrade // nil until they are needed
	advised  int        // how many failures have had a package's definitions looked up

	patch     draft.Draft
	files     map[string]*syntax.File
	functions map[string]string // the code of those that failing tests call, by name
}

// Causes names the causes of what fails in a run of a draft. It runs no test.
func (q *Inquiry) Causes(ctx context.Context, patch draft.Draft, report *testrun.Report) []Cause {
	q.patch = patch
	q.advised = 0
	q.functions = map[string]string{}
	q.files = map[string]*syntax.File{}
	failures := slices.Concat(report.Troubles(), report.OwnFailures())
	if q.recent == nil {
		q.recent = readRecent(ctx, q.Project, slices.ContainsFunc(failures, func(t testrun.Test) bool { return !IsMismatch(t) }))
		q.findRenames(ctx, failures)
	}
	var named []Cause
	var rest []testrun.Test
	for _, g := range group(failures, q.sameMessage) {
		if c, found := q.name(ctx, g.Failures[0], report); found {
			c.Failures = g.Failures
			named = append(named, c)
		} else {
			rest = append(rest, g.Failures...)
		}
	}
	blamed, rest := q.blamed(rest)
	return slices.Concat(merged(named), merged(blamed), q.faults(rest))
}

// sameMessage is the same for failures that are sure to get the same name, so that hundreds cost as much as one.
func (q *Inquiry) sameMessage(failure testrun.Test) string {
	sign := failure.Gist() + placeOf(failure).String() + q.silent[failure.Name].Text
	if q.mended[failure.Name] {
		sign += " mended"
	}
	return sign
}

// name tries each kind that a failure's own message or place can show. The user's own change comes
// first, since an import that it broke looks like a missing package.
func (q *Inquiry) name(ctx context.Context, failure testrun.Test, report *testrun.Report) (c Cause, found bool) {
	if c, found = q.byRename(failure); found {
		return c, true
	}
	if c, found = q.bySetUp(ctx, failure, report); found {
		return c, true
	}
	if c, found = q.bySignature(failure); found {
		return c, true
	}
	return q.byUpgrade(ctx, failure)
}
