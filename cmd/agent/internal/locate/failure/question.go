package failure

import (
	"context"
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// RunFor runs the tests that a question is about: the goal, or else the test that
// it names, or else all.
func (l *Locator) RunFor(ctx context.Context, question string) (*testrun.Report, error) {
	if l.Tester.Goal.Named() {
		base, err := l.Tester.RunGoal(ctx, nil)
		if err != nil {
			return nil, err
		}
		return base.Failure, nil
	}
	suite, err := l.Tester.Suite(trial.All)
	if err != nil {
		return nil, err
	}
	for _, name := range testNamesIn(question) {
		if found, err := suite.Select(ctx, name); err != nil || !found.Declared {
			continue
		}
		report, err := l.Tester.Run(ctx, trial.All, name)
		if _, unknown := errors.AsType[*trial.UnknownTestError](err); !unknown {
			return report, err
		}
	}
	return l.Tester.Run(ctx, trial.All, "")
}

// testNamesIn returns the parts of a question that may name a test: what stands in
// quotes, and words that have more to them than "test".
func testNamesIn(question string) (names []string) {
	const most = 3
	for _, quote := range []string{"`", `"`} {
		parts := strings.Split(question, quote)
		for i := 1; i+1 < len(parts); i += 2 {
			names = append(names, parts[i])
		}
	}
	for word := range strings.FieldsSeq(question) {
		word = strings.Trim(word, "?!.,:;()'\"`")
		lower := strings.ToLower(word)
		isPlain := slices.Contains([]string{"test", "tests", "testing", "tested", "latest", "test's"}, lower)
		speaksOfTest := strings.Contains(lower, "test") || strings.Contains(lower, ".spec.")
		if speaksOfTest && !isPlain {
			names = append(names, word)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" })
	return names[:min(len(names), most)]
}
