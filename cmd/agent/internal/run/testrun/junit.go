package testrun

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"countersign/internal/pathkind"
)

// A JUnitCase is one test in a JUnit XML report.
type JUnitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr"`
	Line    string       `xml:"line,attr"`
	Status  string       `xml:"status,attr"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit takes in every file that the latest job returned. The run is
// finished only if there is one, and each is whole.
func (run *Run) ReadJUnit(testOf func(file string, c JUnitCase) Test) {
	run.Finished = len(run.Result.Files) > 0
	for _, file := range slices.Sorted(maps.Keys(run.Result.Files)) {
		_, name, _ := strings.Cut(file, "/")
		cases, err := parseJUnit(run.Result.Files[file])
		if err != nil {
			run.Finished = false
			run.Problem += fmt.Sprintf("%s is not a whole JUnit XML file: %v\n", name, err)
		}
		for _, c := range cases {
			run.Tests = append(run.Tests, testOf(name, c))
		}
	}
}

// parseJUnit returns the test cases, however deep the suites are nested.
func parseJUnit(data []byte) (cases []JUnitCase, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(withoutControls(data)))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) {
		// Any byte decodes as Latin-1, and a wrong guess garbles only the messages.
		return charmap.ISO8859_1.NewDecoder().Reader(in), nil
	}
	for isReport := false; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && isReport:
			return cases, nil
		case errors.Is(err, io.EOF):
			return cases, errors.New("it has no testsuite element")
		case err != nil:
			return cases, err
		}
		element, _ := token.(xml.StartElement)
		isReport = isReport || strings.HasPrefix(element.Name.Local, "testsuite")
		if element.Name.Local == "testcase" {
			var c JUnitCase
			if err := decoder.DecodeElement(&c, &element); err != nil {
				return cases, err
			}
			cases = append(cases, c)
		}
	}
}

// withoutControls drops colour codes, which tools write although XML forbids them.
func withoutControls(data []byte) []byte {
	if bytes.IndexByte(data, 0x1b) < 0 {
		return data
	}
	return []byte(Plain(string(data)))
}

// Test returns what the case says of itself, and its failure's trace.
func (c JUnitCase) Test() (t Test, trace string) {
	t = Test{Name: c.Name, Short: c.Name, Outcome: Pass}
	if c.Class != "" && c.Class != c.Name {
		t.Name = strings.TrimSuffix(c.Class+"."+c.Name, ".")
	}
	switch detail := cmp.Or(c.Failure, c.Error); {
	case detail != nil:
		t.Outcome = Fail
		t.Message = cmp.Or(detail.Message, strings.TrimSpace(detail.Text), detail.Type)
		trace = detail.Text
		if detail == c.Error && !strings.Contains(t.Message, detail.Type) {
			t.Message = detail.Type + ": " + t.Message
		}
	case c.Skipped != nil:
		t.Outcome = Skip
		t.Message = c.Skipped.Message
	case slices.Contains([]string{"notrun", "disabled", "skipped"}, c.Status):
		t.Outcome = Skip
	}
	return t, trace
}

// junitTest returns the test of a case in the report of an unknown tool.
func (run *Run) junitTest(_ string, c JUnitCase) Test {
	t, trace := c.Test()
	t.Frames = run.stack(trace)
	if declared := run.Places(c.File + ":" + c.Line); len(declared) > 0 {
		t.Place = declared[0]
	}
	holdsTest := pathkind.IsTest
	if declaredIn := t.Place.Path; declaredIn != "" {
		holdsTest = func(file string) bool { return file == declaredIn }
	}
	if at, ok := Outermost(t.Frames, holdsTest); ok {
		t.Place = at
	}
	return t
}
