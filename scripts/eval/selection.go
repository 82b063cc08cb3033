package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// headlineShare is how many of the headline's cases come from each of its two folders.
const headlineShare = 15

// A selection is the flags that choose cases.
type selection struct{ dir, set, name, kind, language string }

func (s *selection) register(flags *flag.FlagSet) {
	flags.StringVar(&s.dir, "cases", "fixtures/cases", "the `folder` of cases")
	flags.StringVar(&s.set, "set", "", "headline (30 fixtures and real faults of the report half), or tuning (the other fixtures and the tune half)")
	flags.StringVar(&s.name, "name", "", "only cases whose name matches this `regexp`")
	flags.StringVar(&s.kind, "kind", "", "only these kinds, with commas between: "+strings.Join(kinds(), ", "))
	flags.StringVar(&s.language, "language", "", "only these languages, with commas between")
}

func (s *selection) load() ([]*testCase, error) {
	name, err := regexp.Compile(s.name)
	if err != nil {
		return nil, fmt.Errorf("-name: %w", err)
	}
	cases, err := s.loadSet()
	if err != nil {
		return nil, err
	}
	listed := func(list, item string) bool { return list == "" || slices.Contains(strings.Split(list, ","), item) }
	cases = filter(cases, func(c *testCase) bool {
		return name.MatchString(c.name()) && listed(s.kind, c.Kind) && listed(s.language, c.Language)
	})
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case in %s is selected: check -name, -kind and -language", s.dir)
	}
	return cases, nil
}

func (s *selection) loadSet() ([]*testCase, error) {
	cases, err := loadFolder(s.dir)
	if err != nil {
		return nil, fmt.Errorf("%w: run this in the repository's root, or give -cases", err)
	}
	if s.set == "" {
		return cases, nil
	}
	half, known := map[string]string{"headline": "report", "tuning": "tune"}[s.set]
	if !known {
		return nil, fmt.Errorf("unknown set %q: use headline or tuning", s.set)
	}
	faults, err := loadFolder(inCache("countersign-cases", half))
	if err != nil {
		return nil, fmt.Errorf("%w: build the real faults with scripts/real/cases.py", err)
	}
	chosen := headline(cases)
	if s.set == "headline" {
		return append(chosen, headline(faults)...), nil
	}
	return append(filter(cases, func(c *testCase) bool { return !slices.Contains(chosen, c) }), faults...), nil
}

func loadFolder(dir string) (cases []*testCase, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range filter(entries, os.DirEntry.IsDir) {
		c, err := loadCase(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// headline picks by a hash of the name, so that no result has a say. A slow
// runner would use up the time limit, and a wrong test has no right patch.
func headline(cases []*testCase) []*testCase {
	fit := shuffled(filter(cases, func(c *testCase) bool {
		return c.Kind != wrongTest && !slices.Contains([]string{"jest", "vitest", "maven"}, c.Runner)
	}))
	return fit[:min(len(fit), headlineShare)]
}

// shuffled gives the same order every time.
func shuffled(cases []*testCase) []*testCase {
	return slices.SortedFunc(slices.Values(cases), func(a, b *testCase) int { return cmp.Compare(hash(a.name()), hash(b.name())) })
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// inCache is a path in the folder that the other scripts keep their downloads in.
func inCache(names ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), filepath.Join(names...))
}

// runnable leaves out, by name, the selected cases whose toolchain is missing.
func (s *selection) runnable(log io.Writer) ([]*testCase, error) {
	cases, err := s.load()
	cases = slices.DeleteFunc(cases, func(c *testCase) bool {
		why := c.missing()
		if why != "" {
			fmt.Fprintf(log, "%s: skipped, because %s\n", c.name(), why)
		}
		return why != ""
	})
	if err == nil && len(cases) == 0 {
		err = errors.New("every selected case was skipped: install a toolchain named above")
	}
	return cases, err
}

func listCommand(_ context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	chosen.register(flags)
	if err := parse(flags, args); err != nil {
		return err
	}
	cases, err := chosen.load()
	for _, c := range cases {
		fmt.Fprintln(stdout, c.name())
	}
	return err
}
