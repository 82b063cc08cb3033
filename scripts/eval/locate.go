package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A sighting is what the first request shows of one case.
type sighting struct {
	c     *testCase
	shown bool // the request holds the place to change
	first bool // the first suspect does
	size  int  // 0 if agent sent no request
}

func locateCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	var p product
	chosen.register(flags)
	p.register(flags)
	form := flags.String("form", "", "the form of answer that agent asks for: code or tools (default: agent's own)")
	logs := flags.String("logs", "", "a `folder` in which to keep each request's text, and what agent printed")
	if err := parse(flags, args); err != nil {
		return err
	}
	cases, err := chosen.runnable(stdout)
	if err != nil {
		return err
	}
	return p.with(ctx, func() error {
		var all []sighting
		defer func() { writeSightings(stdout, all) }()
		for _, c := range cases {
			asked, got, err := p.firstRequest(ctx, c, *form)
			if err == nil && *logs != "" {
				err = writeFiles(*logs, map[string]string{c.name() + ".txt": asked.text, c.name() + ".log": got.output()})
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name(), err)
			}
			s, err := c.sight(asked, firstSuspect(got.stdout))
			if err != nil {
				return err
			}
			all = append(all, s)
			if asked.size == 0 {
				fmt.Fprintf(stdout, "%-56s no request (exit %d) %s\n", c.name(), got.code, gist(got.stderr))
			} else {
				fmt.Fprintln(stdout, s)
			}
		}
		return nil
	})
}

func (s sighting) String() string {
	shown := map[bool]string{true: "hit", false: "miss"}[s.shown]
	first := map[bool]string{true: "first", false: "-"}[s.first]
	return fmt.Sprintf("%-56s %-4s %-5s %6d bytes", s.c.name(), shown, first, s.size)
}

// firstRequest runs agent until it asks the model, if it ever does.
func (p *product) firstRequest(ctx context.Context, c *testCase, form string) (first request, got exit, err error) {
	clock := startClock(p.timeout)
	var once sync.Once
	server := startMock(func(_ http.ResponseWriter, r *http.Request, asked request) {
		once.Do(func() { first = asked })
		clock.expire()
		<-r.Context().Done()
	})
	err = c.inCopy(func(project, private string) error {
		got, err = p.agent(ctx, attempt{c, project, private, clock}, modelEngine(form), "--host", server.URL, "--model", mockModel)
		return err
	})
	server.Close()
	return first, got, err
}

// A place is some lines of a file.
type place struct {
	path        string
	first, last int
}

var placePattern = regexp.MustCompile(`^(.+?):(\d+)(?:-(\d+))?`)

// firstSuspect is the first place of the first read step in agent's events.
func firstSuspect(events string) place {
	for line := range strings.Lines(events) {
		var event struct{ Event, Kind, Text string }
		if json.Unmarshal([]byte(line), &event) != nil || event.Event != "step" || event.Kind != "read" {
			continue
		}
		if match := placePattern.FindStringSubmatch(event.Text); match != nil {
			first, _ := strconv.Atoi(match[2])
			last, _ := strconv.Atoi(cmp.Or(match[3], match[2]))
			return place{match[1], first, last}
		}
	}
	return place{}
}

// sight needs a changed line to be shown in each file that the fix changes, and
// the suspect to hold one of them.
func (c *testCase) sight(asked request, suspect place) (sighting, error) {
	s := sighting{c: c, size: asked.size}
	shown := map[string]bool{}
	for _, e := range c.Fix {
		b, err := os.ReadFile(filepath.Join(c.project(), e.Path))
		if err != nil {
			return s, err
		}
		lines := []int{e.line(string(b))}
		if c.Real != nil {
			lines = c.Real.ChangedLines
		}
		for _, line := range lines {
			shown[e.Path] = shown[e.Path] || showsLine(asked.text, string(b), line)
			s.first = s.first || suspect.path == e.Path && suspect.first <= line && line <= suspect.last
		}
	}
	s.shown = !slices.ContainsFunc(c.Fix, func(e edit) bool { return !shown[e.Path] })
	return s, nil
}

// line is the first line of file that e changes.
func (e edit) line(file string) int {
	same := 0
	for same < min(len(e.OldText), len(e.NewText)) && e.OldText[same] == e.NewText[same] {
		same++
	}
	return 1 + strings.Count(file[:strings.Index(file, e.OldText)+same], "\n")
}

// showsLine reports whether text has that line of file among its neighbours:
// at least one, and enough of them to tell the place from any other in the
// file. A traceback, or a like line elsewhere, is therefore not a hit.
func showsLine(text, file string, line int) bool {
	lines, seen := solidLines(file), solidLines(text)
	at := len(solidLines(strings.Join(strings.Split(file, "\n")[:line-1], "\n")))
	if at == len(lines) {
		return false
	}
	whole := "\n" + strings.Join(lines, "\n") + "\n"
	for i := range seen {
		if seen[i] != lines[at] {
			continue
		}
		before, after := 0, 0
		for before < min(i, at) && seen[i-before-1] == lines[at-before-1] {
			before++
		}
		for after < min(len(seen)-i, len(lines)-at)-1 && seen[i+after+1] == lines[at+after+1] {
			after++
		}
		if before+after > 0 && once(whole, "\n"+strings.Join(lines[at-before:at+after+1], "\n")+"\n") {
			return true
		}
	}
	return false
}

// solidLines are the lines that are not blank, without their indentation.
func solidLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func writeSightings(w io.Writer, all []sighting) {
	fmt.Fprint(w, "\n| language | cases | in the first request | the first suspect | median bytes | most bytes |\n")
	fmt.Fprint(w, "|---|--:|--:|--:|--:|--:|\n")
	row := func(name string, group []sighting) {
		var sizes []int
		for _, s := range filter(group, func(s sighting) bool { return s.size > 0 }) {
			sizes = append(sizes, s.size)
		}
		if slices.Sort(sizes); len(sizes) == 0 {
			sizes = []int{0}
		}
		share := func(holds func(sighting) bool) string {
			n := len(filter(group, holds))
			return fmt.Sprintf("%d (%.0f%%)", n, 100*float64(n)/float64(max(1, len(group))))
		}
		shown := share(func(s sighting) bool { return s.shown })
		first := share(func(s sighting) bool { return s.first })
		median := (sizes[(len(sizes)-1)/2] + sizes[len(sizes)/2]) / 2
		fmt.Fprintf(w, "| %s | %d | %s | %s | %d | %d |\n", name, len(group), shown, first, median, sizes[len(sizes)-1])
	}
	var languages []string
	for _, s := range all {
		languages = append(languages, s.c.Language)
	}
	slices.Sort(languages)
	for _, language := range slices.Compact(languages) {
		row(language, filter(all, func(s sighting) bool { return s.c.Language == language }))
	}
	row("**all**", all)
}
