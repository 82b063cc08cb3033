package cmake

import (
	"bytes"
	"encoding/xml"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/pathkind"
)

var (
	complaint = testrun.Pattern(`(?i)\bfail(ed|ure|s)?\b|\berror\b|assert|\bexpected\b|terminate called|^not ok`)
	// What a test framework prints round its results: banners, rules, totals and lines for passes.
	framing = testrun.Pattern(`^\[[-= ]*(RUN|OK|PASSED|FAILED)?[-= ]*\]|^Running main\(\)|^Note: Google Test|^ ?\d+ FAILED TESTS?$|:(PASS|IGNORE)\b|^[-=~.]*$`)
	// GoogleTest and Catch2 put what failed on the lines after this one.
	bareHeading = testrun.Pattern(`^.*:\d+: (?:Failure|FAILED:)\n((?:.+\n?){1,5})`)
	programName = testrun.Pattern(`^[\w.-]+: (.*: Assertion )`)
)

// explainFailures gives each failed test what it printed, from CTest's report.
func explainFailures(run *testrun.Run) {
	var report struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Printed string `xml:"system-out"`
		} `xml:"testcase"`
	}
	data := bytes.ToValidUTF8(run.Result.Files[sandbox.Scratch+"/"+reportName], nil)
	_ = xml.Unmarshal(data, &report) // the outcomes are known without it
	printed := map[string]string{}
	for _, c := range report.Cases {
		printed[c.Name] = c.Printed
	}
	for i, t := range run.Tests {
		if t.Outcome != testrun.Fail {
			continue
		}
		text := fromFirstComplaint(printed[t.Name])
		t.Frames = run.Places(text)
		for _, frame := range t.Frames {
			if t.Place.Path == "" && pathkind.IsTest(frame.Path) {
				t.Place = frame
			}
		}
		t.Message = message(t.Message, text)
		run.Tests[i] = t
	}
}

func fromFirstComplaint(printed string) string {
	text := testrun.WithoutLines(testrun.Plain(printed), framing())
	if at := complaint().FindStringIndex(text); at != nil {
		return text[strings.LastIndexByte(text[:at[0]], '\n')+1:]
	}
	return text
}

// message returns a failure's message, which starts with its gist. The gist is CTest's
// word for the ending, such as a crash, unless the test has said more.
func message(ending, text string) string {
	if m := bareHeading().FindStringSubmatch(text); m != nil {
		text = strings.Join(strings.Fields(m[1]), " ") + "\n" + text[len(m[0]):]
	}
	text = programName().ReplaceAllString(text, "$1")
	endingSaysLittle := ending == "Failed" || strings.Contains(ending, "aborted")
	if text != "" && endingSaysLittle {
		return text
	}
	if ending == "Failed" {
		return "the test exited with a failure, and printed nothing"
	}
	return ending + "\n" + text
}
