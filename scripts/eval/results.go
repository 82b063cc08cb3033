package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A score is what one engine made of one case.
type score struct {
	Engine      string  `json:"engine"`
	Model       string  `json:"model"`
	Limit       string  `json:"limit"`
	Grade       grade   `json:"grade"`
	Note        string  `json:"note"`
	Interrupted bool    `json:"interrupted"`
	Seconds     float64 `json:"seconds"`
	spending

	c *testCase
}

// results is a folder with a file for each score. With no folder, nothing is kept.
type results struct{ dir string }

func (r *results) register(flags *flag.FlagSet) {
	flags.StringVar(&r.dir, "results", "", "a `folder` with a result for each case and engine; one that is there is not run again")
}

func (r *results) file(c *testCase, engine string) string {
	return filepath.Join(r.dir, c.name()+"."+engine+".json")
}

func (r *results) read(c *testCase, engine string) (s score, found bool, err error) {
	s.c = c
	if r.dir != "" {
		found, err = readJSON(r.file(c, engine), &s)
	}
	return s, found, err
}

func (r *results) write(s score) error {
	if r.dir == "" {
		return nil
	}
	return writeJSON(r.file(s.c, s.Engine), s)
}

func tableCommand(_ context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	var kept results
	chosen.register(flags)
	kept.register(flags)
	list := flags.String("engines", "", "the engines, with commas between (default: each that has a result)")
	if err := parse(flags, args); err != nil {
		return err
	}
	cases, err := chosen.load()
	if err != nil {
		return err
	}
	names := strings.Split(*list, ",")
	if *list == "" {
		names = filter(slices.Sorted(maps.Keys(engines())), func(name string) bool {
			return slices.ContainsFunc(cases, func(c *testCase) bool { return exists(kept.file(c, name)) })
		})
	}
	if len(names) == 0 {
		return fmt.Errorf("no selected case has a result in %q: give the -results and the selection of the run", kept.dir)
	}
	var scores []score
	for _, c := range cases {
		var row []score
		for _, name := range names {
			if s, found, err := kept.read(c, name); err != nil {
				return err
			} else if found {
				fmt.Fprintln(stdout, s)
				row = append(row, s)
			}
		}
		if len(row) == len(names) {
			scores = append(scores, row...)
		}
	}
	writeTable(stdout, names, scores, len(cases))
	return nil
}
