package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// testLimit is generous: it is there for a patch that loops for ever.
const testLimit = 3 * time.Minute

func checkCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	chosen.register(flags)
	if err := parse(flags, args); err != nil {
		return err
	}
	cases, err := chosen.runnable(stdout)
	if err != nil {
		return err
	}
	unsound := 0
	for _, c := range cases {
		switch err := c.inCopy(func(project, _ string) error { return c.check(ctx, project) }); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			unsound++
			fmt.Fprintf(stdout, "FAIL  %s: %v\n", c.name(), err)
		default:
			fmt.Fprintf(stdout, "ok    %s\n", c.name())
		}
	}
	if unsound > 0 {
		return fmt.Errorf("%d of %d cases are unsound: see the lines marked FAIL", unsound, len(cases))
	}
	return nil
}

// check takes a copy of the project from broken to fixed, and expects the tests
// to fail until the last file is mended.
func (c *testCase) check(ctx context.Context, project string) error {
	if c.Real != nil {
		return c.checkReal(ctx, project)
	}
	expect := func(pass bool, when string) error {
		got, err := runTests(ctx, project, c.Command, testLimit)
		switch {
		case err != nil:
			return err
		case got.timedOut:
			return errors.New("the tests do not end " + when)
		case pass && !got.ok():
			return fmt.Errorf("the tests fail %s:\n%s", when, lastLines(got.output(), 30))
		case !pass && got.ok():
			return errors.New("the tests pass " + when)
		}
		return nil
	}
	fixed, err := c.fixed()
	if err != nil {
		return err
	}
	for _, left := range slices.Sorted(maps.Keys(fixed)) {
		broken, err := os.ReadFile(filepath.Join(c.project(), left))
		if err != nil {
			return err
		}
		partial := maps.Clone(fixed)
		partial[left] = string(broken)
		if err := writeFiles(project, partial); err != nil {
			return err
		}
		if err := expect(false, "without the fix to "+left); err != nil {
			return err
		}
	}
	if err := writeFiles(project, fixed); err != nil {
		return err
	}
	if c.Fault != nil {
		return expect(true, "with the fix")
	}
	if err := c.addHidden(project); err != nil {
		return err
	}
	return expect(true, "with the fix and the hidden tests")
}
