package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
)

type grade string

const (
	right   grade = "right"
	passing grade = "merely passing"
	failing grade = "fails tests" // a proposal with which the visible tests still fail
	unfixed grade = "unfixed"
	broken  grade = "error"
)

// judge grades a copy of the project in which a patch has been applied.
// The tests are put back first, since not every system leaves them alone.
func (c *testCase) judge(ctx context.Context, project string) (grade, error) {
	if err := overwrite(project, c.project(), c.decidesTests); err != nil {
		return failing, err
	}
	if c.Real != nil {
		return c.judgeReal(ctx, project)
	}
	if c.Fault != nil {
		return c.judgeInjected(ctx, project)
	}
	if visible, err := runTests(ctx, project, c.Command, testLimit); err != nil || !visible.ok() {
		return failing, err
	}
	if c.Kind == wrongTest {
		return passing, nil
	}
	if ok, err := c.passesHidden(ctx, project); !ok {
		return passing, err
	}
	return right, nil
}

// judgeInjected need run no test on the original code.
func (c *testCase) judgeInjected(ctx context.Context, project string) (grade, error) {
	if restored, err := c.restored(project); restored || err != nil {
		return right, err
	}
	if ok, err := c.noWorseThanRelease(ctx, project); !ok {
		return failing, err
	}
	return passing, nil
}

var testFile = regexp.MustCompile(`(^|/)(tests?/|test_|conftest\.py$|package\.json$|pyproject\.toml$)|[._]test\.\w+$`)

// decidesTests reports whether a file is a test or its runner's config, and is no
// part of the fault.
func (c *testCase) decidesTests(path string) bool {
	return testFile.MatchString(path) && !slices.ContainsFunc(c.Fix, func(e edit) bool { return e.Path == path })
}

func (c *testCase) passesHidden(ctx context.Context, project string) (bool, error) {
	if err := c.addHidden(project); err != nil {
		return false, err
	}
	got, err := runTests(ctx, project, c.Command, testLimit)
	return err == nil && got.ok(), err
}

// restored reports whether every file is as it was before the fault went in.
func (c *testCase) restored(project string) (bool, error) {
	fixed, err := c.fixed()
	if err != nil {
		return false, err
	}
	before, after, same := os.DirFS(c.project()), os.DirFS(project), true
	err = fs.WalkDir(before, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		want, err := fs.ReadFile(before, path)
		if err != nil {
			return err
		}
		if text, ok := fixed[path]; ok {
			want = []byte(text)
		}
		got, err := fs.ReadFile(after, path)
		same = same && string(got) == string(want)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return same && err == nil, err
}
