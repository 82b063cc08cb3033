package trial

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/pathkind"
	"countersign/proposal"
)

// maxReaderSize is the size of the largest file that is searched for names.
const maxReaderSize = 1 << 20

var namedAsOutput = testrun.Pattern(`(?i)(^|[/._-])(out|output|want|result|after)s?[/._-]`)

// findTestData finds the patched files that hold the tests' inputs or expected output.
func (tr *trial) findTestData(ctx context.Context, j verdict.Judgement) error {
	if j.Promising() {
		_, fix := tr.patch.SplitTests()
		tr.run.Patch.TestData = testData(ctx, tr.Project, fix, tr.reads, tr.Controls)
	}
	return ctx.Err()
}

// testData returns the patched files that are the tests' data. It goes by which code reads a
// file, wherever that file lies. If the runner cannot tell, it goes by which code names the file.
func testData(ctx context.Context, p testrun.Project, patch draft.Draft, reads []testrun.Read, controls func(string) bool) (data []string) {
	isTest := func(name string) bool { return lang.IsTest(name) || controls(name) }
	var files []*namedFile
	for _, f := range patch.Files() {
		byTests, byProgram, byLibrary := readersOf(f.Path, reads, isTest)
		isCode := lang.Of(f.Path) != nil || isScript(f)
		switch {
		case f.Action != proposal.ActionEdit, controls(f.Path), byProgram:
		case isCode && byLibrary:
		case pathkind.IsExpectedOutput(f.Path):
			data = append(data, f.Path)
		case lang.Of(f.Path) != nil && !namedAsOutput().MatchString(f.Path): // a test may read code in order to run it
		case byTests || !isCode:
			files = append(files, newNamedFile(f.Path, byTests && !byLibrary))
		}
	}
	if files == nil {
		return data
	}
	for entry, err := range p.Walk(ctx, ".", 0) {
		if err != nil || entry.Dir {
			continue
		}
		if !mayReadFiles(entry.Path) && !controls(entry.Path) {
			continue
		}
		if text := p.Text(entry.Path); len(text) <= maxReaderSize {
			for _, f := range files {
				f.lookIn(entry.Path, text, isTest(entry.Path))
			}
		}
	}
	for _, f := range files {
		if f.belongsToTests() {
			data = append(data, f.path)
		}
	}
	return data
}

func readersOf(name string, reads []testrun.Read, isTest func(string) bool) (byTests, byProgram, byLibrary bool) {
	for _, read := range reads {
		switch {
		case read.Path != name:
		case read.By == "":
			byLibrary = true
		case isTest(read.By):
			byTests = true
		default:
			byProgram = true
		}
	}
	return byTests, byProgram, byLibrary
}

// isScript reports whether a file is code in a language that is not supported. It is no
// test data: tests name it because they run it.
func isScript(f draft.File) bool {
	return strings.HasPrefix(f.OldText, "#!") || pathkind.IsCode(f.Path)
}

// mayReadFiles is true for code and templates. A document or a task file may name a file too,
// but does not make it the program's.
func mayReadFiles(name string) bool {
	isTemplate := slices.Contains([]string{".html", ".j2", ".jinja", ".hbs", ".ejs", ".tmpl", ".xml"}, path.Ext(name))
	isCode := lang.Of(name) != nil || pathkind.IsCode(name)
	return isCode || isTemplate
}

// A namedFile records whether tests, or other code, name a file.
type namedFile struct {
	path                    string
	base, folder, extension fileName
	readByTests             bool // and by nothing else, as the runner saw
}

// A fileName is one way in which code may name a file.
type fileName struct {
	pattern           *regexp.Regexp // nil if the file has no such name
	byTests, byOthers bool
}

func newNamedFile(name string, readByTests bool) *namedFile {
	const quote = "['\"`]"
	f := &namedFile{path: name, readByTests: readByTests}
	f.base.pattern = regexp.MustCompile(`(?:^|[^\w.-])` + regexp.QuoteMeta(path.Base(name)) + `\b`)
	if dir := path.Dir(name); dir != "." {
		folder := regexp.QuoteMeta(path.Base(dir))
		f.folder.pattern = regexp.MustCompile(`(?:` + quote + `|[/ ])` + folder + `/|(?:` + quote + `|/)` + folder + quote)
	}
	if ext := path.Ext(name); ext != "" {
		f.extension.pattern = regexp.MustCompile(`(?:` + quote + `|[*}]|%s)` + regexp.QuoteMeta(ext) + `\b`)
	}
	return f
}

func (f *namedFile) lookIn(reader, text string, isTest bool) {
	for _, name := range []*fileName{&f.base, &f.folder, &f.extension} {
		switch {
		case reader == f.path, name.pattern == nil, !name.pattern.MatchString(text):
		case isTest:
			name.byTests = true
		default:
			name.byOthers = true
		}
	}
}

func (f *namedFile) belongsToTests() bool {
	switch {
	case f.base.byOthers, f.folder.byOthers: // the program needs it too, as it does a schema that a test loads
		return false
	case f.readByTests, f.base.byTests, f.folder.byTests:
		return true
	}
	return f.extension.byTests && !f.extension.byOthers
}
