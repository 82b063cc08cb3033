package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

func oracleCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	var p product
	chosen.register(flags)
	p.register(flags)
	logs := flags.String("logs", "", "a `folder` in which to keep what agent printed")
	if err := parse(flags, args); err != nil {
		return err
	}
	cases, err := chosen.runnable(stdout)
	if err != nil {
		return err
	}
	if cases = filter(cases, func(c *testCase) bool { return c.Real != nil }); len(cases) == 0 {
		return errors.New("only a real fault has a maintainers' function: give -cases a half of them")
	}
	return p.with(ctx, func() error {
		passes := 0
		for _, c := range cases {
			got, err := p.askOracle(ctx, c)
			if err == nil && *logs != "" {
				err = writeFiles(*logs, map[string]string{c.name() + ".log": got.output()})
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name(), err)
			}
			r, _ := parseResult(got.stdout)
			if r.Verdict == "passes" {
				passes++
				fmt.Fprintf(stdout, "ok    %s\n", c.name())
			} else {
				fmt.Fprintf(stdout, "FAIL  %s: %s (exit %d) %s\n", c.name(), cmp.Or(r.Verdict, "no proposal"), got.code, gist(got.stderr))
			}
		}
		fmt.Fprintf(stdout, "\nThe maintainers' function ends as passes in %d of %d cases.\n", passes, len(cases))
		return nil
	})
}

// askOracle answers the first chat with the maintainers' function, and
// interrupts agent if it asks again.
func (p *product) askOracle(ctx context.Context, c *testCase) (got exit, err error) {
	clock := startClock(p.timeout)
	var answered atomic.Bool
	server := startMock(func(w http.ResponseWriter, r *http.Request, asked request) {
		switch {
		case asked.path != "/api/chat":
			http.NotFound(w, r)
		case answered.Swap(true):
			clock.expire()
			<-r.Context().Done()
		default:
			say(w, codeBlock(c.Language, c.Real.RightText))
		}
	})
	defer server.Close()
	err = c.inCopy(func(project, private string) error {
		got, err = p.agent(ctx, attempt{c, project, private, clock}, modelEngine(""), "--host", server.URL, "--model", mockModel)
		return err
	})
	return got, err
}

func codeBlock(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(code, "\n") + "\n" + fence + "\n"
}
