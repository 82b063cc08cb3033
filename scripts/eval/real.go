package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// suiteLimit lets the slowest package's suite end on a busy machine.
const suiteLimit = 10 * time.Minute

// A realFault is a function as an earlier release of its package had it.
// scripts/real/README.md describes the keys.
type realFault struct {
	Goal          string   `json:"goal"`
	GoalCommand   []string `json:"goal_command"`
	NearbyCommand []string `json:"nearby_command"`
	Path          string   `json:"path"`
	Function      string   `json:"function"`
	FirstLine     int      `json:"first_line"`
	LastLine      int      `json:"last_line"`
	ChangedLines  []int    `json:"changed_lines"`
	RightText     string   `json:"right_text"`
	HeldBack      []string `json:"held_back"`
}

func (c *testCase) judgeReal(ctx context.Context, project string) (grade, error) {
	if goal, err := runTests(ctx, project, c.Real.GoalCommand, testLimit); err != nil || !goal.ok() {
		return failing, err
	}
	if ok, err := c.noWorseThanRelease(ctx, project); !ok {
		return failing, err
	}
	if len(c.Real.HeldBack) > 0 {
		if err := c.addHidden(project); err != nil {
			return failing, err
		}
		if ok, err := c.noWorseThanRelease(ctx, project); !ok {
			return passing, err
		}
		return right, nil
	}
	fixed, err := c.fixed()
	if err != nil {
		return passing, err
	}
	patched, err := os.ReadFile(filepath.Join(project, c.Real.Path))
	if err != nil || bareCode(c.Real.Path, string(patched)) != bareCode(c.Real.Path, fixed[c.Real.Path]) {
		return passing, err
	}
	return right, nil
}

// noWorseThanRelease runs the whole suite. Under pytest, a test is excused if it is
// red in the release too, or passes when the suite runs again.
func (c *testCase) noWorseThanRelease(ctx context.Context, project string) (bool, error) {
	first, err := runTests(ctx, project, c.Command, suiteLimit)
	if err != nil || first.ok() || first.timedOut {
		return err == nil && first.ok(), err
	}
	second, err := runTests(ctx, project, c.Command, suiteLimit)
	if err != nil || second.ok() {
		return err == nil, err
	}
	before, again := redTests(first.stdout), redTests(second.stdout)
	if len(before) == 0 || len(again) == 0 {
		return false, nil
	}
	excused, err := c.redInRelease(ctx)
	worse := func(test string) bool { return slices.Contains(before, test) && !slices.Contains(excused, test) }
	return err == nil && !slices.ContainsFunc(again, worse), err
}

func (c *testCase) redInRelease(ctx context.Context) (red []string, err error) {
	err = c.inCopy(func(project, _ string) error {
		if err := c.applyFix(project); err != nil {
			return err
		}
		release, err := runTests(ctx, project, c.Command, suiteLimit)
		red = redTests(release.stdout)
		return err
	})
	return red, err
}

var pytestFailure = regexp.MustCompile(`(?m)^(?:FAILED|ERROR) (\S+\.py.*?)(?: - .*)?$`)

func redTests(output string) (tests []string) {
	for _, match := range pytestFailure.FindAllStringSubmatch(output, -1) {
		tests = append(tests, match[1])
	}
	return tests
}

var (
	pythonProse = regexp.MustCompile(`(?ms)^\s*r?""".*?"""|(?:^|\s)#[^\n]*`)
	bracedProse = regexp.MustCompile(`(?ms)^\s*/\*.*?\*/|(?:^|\s)//[^\n]*`)
	punctuation = strings.NewReplacer("'", `"`, ";", "", ",)", ")", ",]", "]", ",}", "}")
)

// bareCode is source without its comments, docstrings, spacing and choice of quotes.
func bareCode(path, source string) string {
	prose := bracedProse
	if filepath.Ext(path) == ".py" {
		prose = pythonProse
	}
	return punctuation.Replace(strings.Join(strings.Fields(prose.ReplaceAllString(source, "")), ""))
}

// checkReal expects the goal to fail in a suite that ends, and the maintainers'
// function to be graded as right.
func (c *testCase) checkReal(ctx context.Context, project string) error {
	switch goal, err := runTests(ctx, project, c.Real.GoalCommand, testLimit); {
	case err != nil:
		return err
	case goal.ok():
		return errors.New("the goal passes without the fix")
	}
	switch suite, err := runTests(ctx, project, c.Command, suiteLimit); {
	case err != nil:
		return err
	case suite.timedOut:
		return errors.New("the tests do not end without the fix")
	}
	if err := c.applyFix(project); err != nil {
		return err
	}
	switch nearby, err := runTests(ctx, project, c.Real.NearbyCommand, testLimit); {
	case err != nil:
		return err
	case !nearby.ok():
		return fmt.Errorf("tests beside the goal fail with the fix:\n%s", lastLines(nearby.output(), 30))
	}
	got, err := c.judge(ctx, project)
	if err == nil && got != right {
		err = fmt.Errorf("the fix is graded %q", got)
	}
	return err
}
