package trial

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/pathkind"
	"countersign/proposal"
)

// maxReaderSize is the size of the largest file that is taken for code which names another.
const maxReaderSize = 1 << 20

// testData returns the files of a draft that hold the tests' inputs or expected output,
// wherever they lie. Such a file is one that tests name, and the rest of the project does not.
func testData(ctx context.Context, p testrun.Project, draft patch.Draft, controls func(string) bool) (data []string) {
	var files []*namedFile
	for _, f := range draft.Files() {
		switch {
		case f.Action != proposal.ActionEdit, controls(f.Path):
		case pathkind.IsExpectedOutput(f.Path):
			data = append(data, f.Path)
		case lang.Of(f.Path) == nil && !isScript(f):
			files = append(files, &namedFile{path: f.Path, names: namesFor(f.Path)})
		}
	}
	if files == nil {
		return data
	}
	for entry, err := range p.Walk(ctx, ".", 0) {
		if err != nil || entry.Dir || !mayReadFiles(entry.Path) {
			continue
		}
		if text := p.Text(entry.Path); len(text) <= maxReaderSize {
			isTest := lang.IsTest(entry.Path) || controls(entry.Path)
			for _, f := range files {
				f.lookIn(entry.Path, text, isTest)
			}
		}
	}
	for _, f := range files {
		if f.isNamedOnlyByTests() {
			data = append(data, f.path)
		}
	}
	return data
}

// isScript tells code in a language that is not known from data. Tests name it because they run it.
func isScript(f patch.File) bool {
	return strings.HasPrefix(f.OldText, "#!") || pathkind.IsCode(f.Path)
}

// mayReadFiles is false for prose, and for the lists that only git reads.
func mayReadFiles(name string) bool {
	isProse := slices.Contains([]string{".md", ".rst", ".txt", ".adoc"}, path.Ext(name))
	return !isProse && !strings.HasPrefix(path.Base(name), ".git")
}

// A namedFile gathers who names a file.
type namedFile struct {
	path  string
	names []fileName // the most exact first
}

// A fileName is one way in which code may name a file.
type fileName struct {
	pattern           *regexp.Regexp
	byTests, byOthers bool
}

// namesFor returns the ways to name a file: by its name, by its folder, or by its extension.
func namesFor(name string) []fileName {
	patterns := []string{`(?:^|[^\w.-])` + regexp.QuoteMeta(path.Base(name)) + `\b`}
	if dir := path.Dir(name); dir != "." {
		patterns = append(patterns, "['\"`/ ]"+regexp.QuoteMeta(path.Base(dir))+"/|['\"`/]"+regexp.QuoteMeta(path.Base(dir))+"['\"`]")
	}
	if ext := path.Ext(name); ext != "" {
		patterns = append(patterns, "(?:['\"`*}]|%s)"+regexp.QuoteMeta(ext)+`\b`)
	}
	names := make([]fileName, len(patterns))
	for i, pattern := range patterns {
		names[i].pattern = regexp.MustCompile(pattern)
	}
	return names
}

func (f *namedFile) lookIn(reader, text string, isTest bool) {
	for i := range f.names {
		name := &f.names[i]
		switch {
		case reader == f.path, !name.pattern.MatchString(text):
		case isTest:
			name.byTests = true
		default:
			name.byOthers = true
		}
	}
}

// isNamedOnlyByTests goes by the most exact name that anything uses.
func (f *namedFile) isNamedOnlyByTests() bool {
	for _, name := range f.names {
		if name.byTests || name.byOthers {
			return !name.byOthers
		}
	}
	return false
}
