package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// requestLimit is the size that a first request should stay under.
const requestLimit = 12_000

// A request is the first one with messages that agent sends.
type request struct {
	size int    // of the whole body, tool schemas included
	text string // of its messages
}

// Error lets a request be the cause for which agent is stopped.
func (request) Error() string { return "the first request has come" }

type sighting struct {
	c    *testCase
	hit  bool
	size int // 0 if agent sent no request
}

func locateCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var chosen selection
	var p product
	chosen.register(flags)
	p.register(flags)
	form := flags.String("form", "", "the form of answer that agent asks for: code or tools (default: agent's own)")
	logs := flags.String("logs", "", "a `folder` in which to keep each request's messages")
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
			first, why, err := p.firstRequest(ctx, c, *form)
			if err == nil && *logs != "" {
				err = writeFiles(*logs, map[string]string{c.name() + ".txt": first.text})
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name(), err)
			}
			hit, err := c.shownIn(first.text)
			if err != nil {
				return err
			}
			all = append(all, sighting{c, hit, first.size})
			word := map[bool]string{true: "hit", false: "miss"}[hit]
			fmt.Fprintln(stdout, strings.TrimSpace(fmt.Sprintf("%-40s %-4s %6d bytes  %s", c.name(), word, first.size, why)))
		}
		return nil
	})
}

// firstRequest runs agent until it asks the model. If it never does, why says so.
func (p *product) firstRequest(ctx context.Context, c *testCase, form string) (first request, why string, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server := httptest.NewServer(modelServer(func(r request) { stop(r) }))
	defer server.Close()
	err = c.inCopy(func(project, private string) error {
		got, err := p.agent(ctx, project, private, form, []string{"--host", server.URL, "fix", "--engine", "model"})
		why = fmt.Sprintf("no request (exit %d) %s", got.code, gist(got.stderr))
		return err
	})
	if first, ok := errors.AsType[request](context.Cause(ctx)); ok {
		return first, "", nil
	}
	return request{}, why, err
}

// modelServer speaks enough of Ollama's protocol to be asked a question.
func modelServer(asked func(request)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/version", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"version":"0.24.0"}`)
	})
	mux.HandleFunc("/api/show", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"capabilities":["completion","tools"],"model_info":{"general.architecture":"llama","llama.context_length":32768}}`)
	})
	mux.HandleFunc("/api/chat", func(w http.ResponseWriter, r *http.Request) {
		var chat struct {
			Messages []struct{ Content string }
		}
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, json.Unmarshal(body, &chat)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if len(chat.Messages) > 0 { // without any, it only loads the model
			var text strings.Builder
			for _, message := range chat.Messages {
				text.WriteString(message.Content + "\n")
			}
			asked(request{size: len(body), text: text.String()})
		}
		fmt.Fprintln(w, `{"message":{"role":"assistant","content":""},"done":true,"done_reason":"stop"}`)
	})
	return mux
}

// shownIn reports whether text shows a line that the fix changes, in each of
// the files that it changes.
func (c *testCase) shownIn(text string) (bool, error) {
	shown := map[string]bool{}
	for _, e := range c.Fix {
		b, err := os.ReadFile(filepath.Join(c.project(), e.Path))
		if err != nil {
			return false, err
		}
		shown[e.Path] = shown[e.Path] || showsLine(text, string(b), e.line(string(b)))
	}
	return !slices.ContainsFunc(c.Fix, func(e edit) bool { return !shown[e.Path] }), nil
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
	fmt.Fprintf(w, "\n| language | cases | faulty line shown | and under %d bytes | median bytes | most bytes |\n", requestLimit)
	fmt.Fprint(w, "|---|--:|--:|--:|--:|--:|\n")
	row := func(name string, group []sighting) {
		var sizes []int
		for _, s := range filter(group, func(s sighting) bool { return s.size > 0 }) {
			sizes = append(sizes, s.size)
		}
		if slices.Sort(sizes); len(sizes) == 0 {
			sizes = []int{0}
		}
		hits := filter(group, func(s sighting) bool { return s.hit })
		small := filter(hits, func(s sighting) bool { return s.size < requestLimit })
		fmt.Fprintf(w, "| %s | %d | %d | %d (%.0f%%) | %d | %d |\n", name, len(group), len(hits), len(small),
			100*float64(len(small))/float64(max(1, len(group))), sizes[len(sizes)/2], sizes[len(sizes)-1])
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
