package testrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/internal/pathkind"
)

const (
	tapIndent    = 4 // of each level of subtests
	maxTAPDepth  = 16
	maxTAPName   = 300
	maxTAPDetail = 4000
)

var (
	// As in "not ok 3 - adds". The groups are "not ", the number, the dash and the description.
	tapPoint = Pattern(`^(not )?ok(?: +(\d+))?(?: +(- +)?(.*))?$`)
	tapPlan  = Pattern(`^1\.\.(\d{1,9})\s*(?:#.*)?$`)
	// As in "# SKIP why", "# TODO why" and "# time=3ms". The groups are skip or todo, and the reason.
	tapDirective = Pattern(`(?i)(?:^|\s)#\s*(?:(skip|todo)\S*(?:\s+(.*))?|time=.*)$`)
	// As in "expected: 3", where the value is on the same line, or is the one line below. The groups are the key,
	// the value, and the start of any further line.
	tapValue = Pattern(`(?m)^(expected|wanted|actual|found|got): +(?:\|-\n +)?([^|>\s].*)$(\n +\S)?`)
	// A diff of one line. The groups are the expected text and the actual text.
	tapDiff = Pattern(`(?m)^ +@@ .* @@\n +-(.*)\n +\+(.*)$`)
	// A key that says where or how a test ran, with the indented lines below it.
	tapStack = Pattern(`(?m)^(?:stack|at|source|duration_ms|location|type|failureType):.*\n(?:[ \t].*\n|\n)*`)
)

// A tapTest is a test, with the diagnostics that followed it.
type tapTest struct {
	Test
	detail string
}

// A tapReader reads the Test Anything Protocol, line by line, among any other
// output. Several streams may follow one another.
type tapReader struct {
	ended func(Outcome)

	// A test's line comes after those of its subtests, which wait here by depth.
	levels   [maxTAPDepth + 1][]*tapTest
	subtests []string // the names of those that have begun, outermost first
	last     *tapTest // takes the diagnostics that follow
	count    int
	block    string // the indent of the YAML block that is open

	isTAP           bool // a version or a plan was seen
	open            bool // a stream has begun, and has not met its plan
	planned, points int  // the tests that the open stream plans, and has had; planned is 0 until it is known
	cutShort        bool // an earlier stream never met its plan
	bailOut         string

	// Some tools write a test's title as a comment, and a line for each of its assertions.
	afterVersion bool     // the previous line was the version
	hasTitles    bool     // this stream is written that way
	title        string   // the latest title
	titled       *tapTest // the test that has that title
	bare         []string // the titles that had no assertion
}

func (r *tapReader) add(raw []byte) {
	line := strings.TrimRight(Plain(string(raw[:min(len(raw), maxTAPDetail)])), " \t")
	if r.inBlock(line) || line == "" {
		return
	}
	text := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(text)]
	depth := len(indent) / tapIndent
	aligned := len(indent)%tapIndent == 0
	afterVersion := r.afterVersion
	r.afterVersion = false
	opensBlock := text == "---" && indent != ""
	switch {
	case r.last != nil && opensBlock:
		r.block = indent
	case !aligned || depth >= maxTAPDepth:
	case strings.HasPrefix(line, "TAP version "):
		if r.isTAP && r.open {
			r.cutShort = true
		}
		r.isTAP = true
		r.open = true
		r.afterVersion = true
		r.hasTitles = false
		r.planned = 0
		r.points = 0
		r.last = nil
	case strings.HasPrefix(text, "Bail out!"):
		r.bailOut = text
	case strings.HasPrefix(text, "# Subtest: "):
		r.subtests = append(r.subtests[:min(depth, len(r.subtests))], clip(text[len("# Subtest: "):], maxTAPName))
		r.last = nil
	case strings.HasPrefix(text, "#"):
		r.hasTitles = r.hasTitles || afterVersion
		r.comment(strings.TrimSpace(text[1:]))
	case strings.HasPrefix(line, "1..") && tapPlan().MatchString(line):
		r.plan(tapPlan().FindStringSubmatch(line)[1])
	case strings.HasPrefix(text, "ok") || strings.HasPrefix(text, "not ok"):
		if m := tapPoint().FindStringSubmatch(text); m != nil {
			r.point(depth, m[1] != "", m[2], m[3] != "", m[4])
		}
	}
}

// inBlock reports whether the line belongs to a YAML block, and keeps it if so.
func (r *tapReader) inBlock(line string) bool {
	rest, inside := strings.CutPrefix(line, r.block)
	switch {
	case r.block == "":
		return false
	case !inside && line != "":
		r.block = ""
		return false
	case rest == "...":
		r.block = ""
	default:
		r.explain(rest)
	}
	return true
}

func (r *tapReader) explain(line string) {
	t := r.last
	if t == nil || t.Outcome != Fail {
		return
	}
	if len(t.detail) < maxTAPDetail {
		t.detail += line + "\n"
	}
}

func (r *tapReader) comment(text string) {
	if !r.hasTitles || !r.open {
		r.explain(text)
		return
	}
	r.endTitle()
	r.title = clip(text, maxTAPName)
	r.titled = nil
	r.last = nil
	if title, skipped := strings.CutPrefix(r.title, "SKIP "); skipped {
		r.keep(0, &tapTest{Test: Test{Name: title, Short: title, Outcome: Skip}})
	}
}

func (r *tapReader) endTitle() {
	isBare := r.title != "" && r.titled == nil
	if isBare && len(r.bare) < MaxTests {
		r.bare = append(r.bare, r.title)
	}
}

func (r *tapReader) plan(count string) {
	r.endTitle()
	if r.planned > 0 { // the stream before this one has not met its own
		r.cutShort = true
		r.points = 0
	}
	r.planned, _ = strconv.Atoi(count)
	r.isTAP = true
	r.open = true
	r.last = nil
	r.closeIfMet()
}

func (r *tapReader) closeIfMet() {
	if r.points >= r.planned {
		r.open = false
		r.planned = 0
		r.points = 0
	}
}

func (r *tapReader) point(depth int, failed bool, number string, dashed bool, description string) {
	t := &tapTest{Test: Test{Outcome: Pass}}
	if failed {
		t.Outcome = Fail
	}
	if m := tapDirective().FindStringSubmatch(description); m != nil {
		description = strings.TrimSuffix(description, m[0])
		if m[1] != "" {
			t.Outcome = Skip
			t.Message = clip(m[2], maxTAPName)
		}
	}
	description = strings.ReplaceAll(strings.TrimSpace(description), `\#`, "#")
	t.Name = clip(cmp.Or(description, strings.TrimSpace("test "+number)), maxTAPName)
	t.Short = t.Name
	underTitle := r.hasTitles && r.title != ""
	isAssertion := !dashed && depth == 0
	if underTitle && isAssertion {
		r.assertion(t)
	} else {
		r.adopt(depth, t)
		r.keep(depth, t)
	}
	if depth == 0 {
		r.open = true
		r.points++
		if r.planned > 0 {
			r.closeIfMet()
		}
	}
}

// assertion counts t towards the test that has the latest title. The first assertion
// that fails gives that test its message.
func (r *tapReader) assertion(t *tapTest) {
	if t.Outcome == Fail {
		t.Message = t.Name
	}
	t.Name, t.Short = r.title, r.title
	switch {
	case r.titled == nil:
		r.titled = t
		r.keep(0, t)
	case r.titled.Outcome != Fail && t.Outcome != Skip:
		*r.titled = *t
		r.last = r.titled
	default:
		r.last = t
	}
}

// adopt names the waiting subtests after their parent, and moves them to its level.
func (r *tapReader) adopt(depth int, parent *tapTest) {
	for level := maxTAPDepth; level > depth; level-- {
		for _, child := range r.levels[level] {
			child.Name = parent.Name + " > " + child.Name
			if parent.Outcome == Fail && child.Outcome == Fail {
				parent.Echo = true
			}
			if parent.Outcome == Skip {
				child.Outcome = Skip
			}
		}
		r.levels[depth] = append(r.levels[depth], r.levels[level]...)
		r.levels[level] = nil
	}
	r.subtests = r.subtests[:min(depth, len(r.subtests))]
}

func (r *tapReader) keep(depth int, t *tapTest) {
	r.last = t
	if r.count < MaxTests {
		r.count++
		r.levels[depth] = append(r.levels[depth], t)
	}
	if r.isTAP {
		r.ended(t.Outcome)
	}
}

// interrupt fails the tests that had begun when the stream stopped.
func (r *tapReader) interrupt(why string) {
	running := slices.Clone(r.subtests)
	for depth, name := range slices.Backward(running) {
		t := &tapTest{Test: Test{Name: name, Short: name, Outcome: Fail}, detail: why}
		r.adopt(depth, t)
		r.keep(depth, t)
	}
	if r.hasTitles && r.title != "" {
		r.assertion(&tapTest{Test: Test{Outcome: Fail}})
		r.explain(why)
	}
}

// ExecTAP runs a job and takes in its tests, if its output is TAP. If it is not,
// the lines that read like failures are returned. Paths may be relative to dirs.
func (run *Run) ExecTAP(ctx context.Context, job sandbox.Job, dirs ...string) (isTAP bool, excerpt string, err error) {
	reader := &tapReader{ended: run.Ended}
	failing := &failingLines{}
	lines := &LineWriter{Each: func(line []byte) {
		reader.add(line)
		failing.add(line)
	}}
	job.Stdout = io.MultiWriter(&run.Output, lines)
	if err := run.Exec(ctx, job); err != nil || run.Missing != "" {
		return false, "", err
	}
	lines.Flush()
	if !reader.isTAP {
		return false, failing.String(), nil
	}
	metEveryPlan := !reader.open && !reader.cutShort
	run.Finished = metEveryPlan && reader.bailOut == ""
	if reader.open {
		reader.interrupt(run.Interruption() + "\n" + failing.last)
	}
	for _, t := range slices.Concat(reader.levels[:]...) {
		run.Tests = append(run.Tests, run.tapResult(t, dirs))
	}
	run.bare = append(run.bare, reader.bare...)
	if reader.bailOut != "" {
		run.Problem += reader.bailOut + "\n"
	}
	return true, failing.String(), nil
}

func (run *Run) tapResult(t *tapTest, dirs []string) Test {
	if t.Outcome != Fail {
		return t.Test
	}
	detail := dedent(t.detail)
	var values []string
	for _, m := range tapValue().FindAllStringSubmatch(detail, 2) {
		if goesOn := m[3] != ""; !goesOn {
			values = append(values, fmt.Sprintf("%s %s", m[1], m[2]))
		}
	}
	if m := tapDiff().FindStringSubmatch(detail); m != nil && values == nil {
		values = []string{"expected " + m[1], "actual " + m[2]}
	}
	// The first line is the gist, and should have the values in it.
	parts := []string{strings.Join(values, ", "), t.Message, tapStack().ReplaceAllString(detail, "")}
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
	t.Message = cmp.Or(strings.Join(parts, "\n"), "not ok")
	t.Frames = run.stack(t.detail, dirs...)
	t.Place, _ = Outermost(t.Frames, pathkind.IsTest)
	return t.Test
}

// dedent takes the first line's indent off every line.
func dedent(text string) string {
	body := strings.TrimLeft(text, " ")
	return strings.ReplaceAll(body, "\n"+text[:len(text)-len(body)], "\n")
}
