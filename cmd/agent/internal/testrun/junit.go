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

type junitCase struct {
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

// readJUnit takes in every file that the latest job returned. The run is
// finished only if there is one, and each is whole.
func (a *attempt) readJUnit(testOf func(file string, c junitCase) Test) {
	a.finished = len(a.result.Files) > 0
	for _, file := range slices.Sorted(maps.Keys(a.result.Files)) {
		_, name, _ := strings.Cut(file, "/")
		cases, err := parseJUnit(a.result.Files[file])
		if err != nil {
			a.finished = false
			a.problem += fmt.Sprintf("%s is not a whole JUnit XML file: %v\n", name, err)
		}
		for _, c := range cases {
			a.tests = append(a.tests, testOf(name, c))
		}
	}
}

// parseJUnit returns the test cases, however deep the suites are nested.
func parseJUnit(data []byte) (cases []junitCase, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(withoutControls(data)))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) {
		// Any byte decodes as Latin-1, and only messages can suffer.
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
			var c junitCase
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
	return []byte(plain(string(data)))
}

// test returns what the case says of itself, and its failure's trace.
func (c junitCase) test() (t Test, trace string) {
	t = Test{Name: c.Name, Short: c.Name, Outcome: Pass}
	if c.Class != "" && c.Class != c.Name {
		t.Name = strings.TrimSuffix(c.Class+"."+c.Name, ".")
	}
	switch detail := cmp.Or(c.Failure, c.Error); {
	case detail != nil:
		t.Outcome, t.Message, trace = Fail, cmp.Or(detail.Message, strings.TrimSpace(detail.Text), detail.Type), detail.Text
		if detail == c.Error && !strings.Contains(t.Message, detail.Type) {
			t.Message = detail.Type + ": " + t.Message
		}
	case c.Skipped != nil:
		t.Outcome, t.Message = Skip, c.Skipped.Message
	case c.Status == "notrun" || c.Status == "disabled" || c.Status == "skipped":
		t.Outcome = Skip
	}
	return t, trace
}

// junitTest is for a report from an unknown tool.
func (a *attempt) junitTest(_ string, c junitCase) Test {
	t, trace := c.test()
	t.Frames = a.places(trace)
	if strings.Contains(trace, "Traceback (most recent call last)") {
		slices.Reverse(t.Frames)
	}
	if declared := a.places(c.File + ":" + c.Line); len(declared) > 0 {
		t.Place = declared[0]
	}
	if at, ok := outermost(t.Frames, func(file string) bool { return file == t.Place.Path || t.Place.Path == "" && pathkind.IsTest(file) }); ok {
		t.Place = at
	}
	return t
}
