package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/safetext"
)

// runChecks runs the config's checks on a draft whose tests pass, until one gets worse.
func (tr *trial) runChecks(ctx context.Context, j verdict.Judgement) error {
	for _, name := range tr.facts.Goal.Checks {
		if !j.Met {
			return nil
		}
		switch err := tr.runCheck(ctx, name); {
		case IsSetUp(err):
			tr.run.Results = tr.run.WithCheck(name, verdict.Result{Unknown: whyCheckDidNotRun(name, err)})
		case err != nil:
			return err
		}
		j = verdict.Judge(tr.facts, tr.run)
	}
	return nil
}

func whyCheckDidNotRun(name string, err error) string {
	why := err.Error()
	why = strings.TrimPrefix(why, ErrWithheld.Error()+": ")
	if errors.Is(err, ErrMissing) {
		why = strings.TrimPrefix(why, ErrMissing.Error()+": ")
		why = strings.Replace(why, "set test.command", "correct it under checks", 1)
	}
	return fmt.Sprintf("the check %s could not be run: %s", name, why)
}

// runCheck runs a check with the draft. Unless that wholly passes, it also runs it without, to compare.
func (tr *trial) runCheck(ctx context.Context, name string) error {
	suite, err := tr.agreedSuite(ctx, checkPrefix+name)
	if err != nil {
		return err
	}
	run := func(run runFunc, patch draft.Draft) (*testrun.Report, error) {
		report, err := run(ctx, job{suite: suite, patch: patch, label: "the check " + name})
		if err != nil {
			return nil, err
		}
		if report.Status == testrun.MissingProgram {
			return nil, fmt.Errorf("%w: %s", ErrMissing, safetext.Cut(report.Output, 300))
		}
		return asCommand(report), nil
	}
	after, err := run(tr.runs.again, tr.patch)
	if err != nil {
		return err
	}
	if after.Status != testrun.Passed || after.Count(testrun.Skip) > 0 {
		before, err := run(tr.runs.once, draft.Draft{})
		if err != nil {
			return err
		}
		blind, err := tr.blindIn(ctx, suite, before, slices.Concat(before.Failures(), before.FailedSteps()))
		if err != nil {
			return err
		}
		if blind != nil {
			return fmt.Errorf("%w: %s; %s", ErrWithheld, blind[0].Why, blind[0].Cure)
		}
		tr.facts.Results = tr.facts.WithCheck(name, verdict.Result{Report: before})
	}
	tr.run.Results = tr.run.WithCheck(name, verdict.Result{Report: after})
	return nil
}
