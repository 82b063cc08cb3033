package reply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
	"countersign/workspace"
)

// ErrNoTest means that a reply has nothing to add to the tests.
var ErrNoTest = advice.With(errors.New("the reply has no new test"), "write one whole test, with its name, in a code block")

// A TestPlace is where a new test goes, unless the reply names a file for it.
type TestPlace struct {
	Workspace *workspace.Workspace
	Path      string
	Line      int // of the test that it follows
	// UnderTest are the names of functions that a reply may rewrite or copy. In the
	// test's file they would hide the real ones.
	UnderTest []string
}

// NewTest returns the draft that adds the first test in the blocks, with the imports and
// helpers that it needs. It changes no line of an existing file.
func NewTest(place TestPlace, blocks []Block) (draft.Draft, error) {
	for _, block := range blocks[:min(len(blocks), maxBlocks)] {
		f, err := place.fileFor(block)
		if err != nil {
			return draft.Draft{}, err
		}
		a := &testAdder{TestPlace: place, target: &target{File: f, lines: strings.Split(f.NewText, "\n")}, block: parseBlock(f.Path, block.Code)}
		if !slices.ContainsFunc(lang.Definitions(a.block.File), func(d lang.Definition) bool { return d.IsTest }) {
			continue
		}
		if f.Action == proposal.ActionCreate {
			return draft.Draft{}.Rewrite(f, linetext.Terminated(block.Code))
		}
		if text := a.add(); text != f.NewText {
			return draft.Draft{}.Rewrite(f, text)
		}
	}
	return draft.Draft{}, ErrNoTest
}

// fileFor returns the test file that a block is labelled with, or else the place's own.
func (p TestPlace) fileFor(block Block) (draft.File, error) {
	first, _, _ := strings.Cut(block.Code, "\n")
	if !lang.Of(p.Path).CommentSigns.Start(first) {
		first = ""
	}
	for _, name := range fileName.FindAllString(first+" "+block.Label, -1) {
		f, err := draft.Draft{}.Open(p.Workspace, name)
		if err != nil {
			continue
		}
		if !lang.IsTest(f.Path) || lang.Of(f.Path) != lang.Of(p.Path) {
			continue
		}
		// A name with no folder may just mean the place's own file, so it makes no new one.
		folderIsClear := strings.Contains(name, "/") || !strings.Contains(p.Path, "/")
		isNew := f.Action == proposal.ActionCreate && folderIsClear
		if isNew || lang.Definitions(lang.Parse(f.Path, f.NewText)) != nil {
			return f, nil
		}
	}
	return draft.Draft{}.Open(p.Workspace, p.Path)
}

// A testAdder works one block into an existing file.
type testAdder struct {
	TestPlace
	target  *target
	block   *outline
	known   []lang.Definition // the file's
	example *syntax.Node      // the test that new ones follow
	used    set               // the names in what has been taken
	hasTest bool
}

// add returns the file's text with the block's tests added. It is unchanged if none is new.
func (a *testAdder) add() string {
	t := a.target
	a.known = lang.Definitions(t.parsed().File)
	a.used = set{}
	a.example = a.known[len(a.known)-1].Statement
	isExample := func(d lang.Definition) bool { return d.Statement.Line() == a.Line }
	if i := slices.IndexFunc(a.known, isExample); i >= 0 && t.Path == a.Path {
		a.example = a.known[i].Statement
	}
	a.takeAll(a.block.Root, false)
	if !a.hasTest {
		return t.NewText
	}
	for _, entry := range imports(a.block.File) {
		lacked := func(name string) bool { return a.used[name] && !t.parsed().defines(name) }
		if slices.ContainsFunc(importedNames(a.block, entry), lacked) {
			t.splices = append(t.splices, insertImport(t.parsed().File, a.block.File, entry))
		}
	}
	slices.SortStableFunc(t.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	text := t.NewText
	for _, s := range slices.Backward(t.splices) {
		text = text[:s.start] + lineBreakAt(text, s.start) + s.text + text[s.start:]
	}
	return text
}

// takeAll takes each statement of a body that the file lacks and the test may need.
func (a *testAdder) takeAll(body *syntax.Node, inClass bool) {
	file := a.target.parsed()
	language := a.block.language
	nested := a.example.Enclosing(syntax.Class) != nil
	for _, st := range body.KidsIn(syntax.None) {
		names := declares(st)
		switch {
		case st.Size() == 0, st.Is(syntax.Attribute), isPreamble(a.block.File, st), language.IsImport(st):
		case nested && a.isExamplesClass(st):
			a.takeAll(st.Kid(syntax.Body), true)
		case slices.ContainsFunc(names, func(name string) bool { return slices.Contains(a.UnderTest, name) }):
		case a.isCopy(st):
		case st.Is(syntax.Function):
			isMethod := language.IsMethod == nil || language.IsMethod(st)
			belongsInClass := inClass || isMethod
			a.take(st, nested && belongsInClass)
		case a.holdsTest(st):
			a.take(st, !st.Is(syntax.Class) && a.definitionOf(st) != nil)
		case len(names) > 0 && !file.bound[names[0]]:
			a.take(st, inClass)
		}
	}
}

// isExamplesClass reports whether a statement is a class whose members go in the example's class.
func (a *testAdder) isExamplesClass(st *syntax.Node) bool {
	if !st.Is(syntax.Class) {
		return false
	}
	return a.block.language.Static || a.target.parsed().bound[st.Kid(syntax.Key).Word()]
}

func (a *testAdder) definitionOf(st *syntax.Node) *lang.Definition {
	for _, d := range lang.Definitions(a.block.File) {
		if d.Statement == st {
			return &d
		}
	}
	return nil
}

func (a *testAdder) holdsTest(st *syntax.Node) bool {
	return slices.ContainsFunc(lang.Definitions(a.block.File), func(d lang.Definition) bool { return d.IsTest && st.Has(d.Statement.Lo) })
}

// isCopy reports whether a statement is one of the file's own, or is its set-up once more.
func (a *testAdder) isCopy(st *syntax.Node) bool {
	own := a.definitionOf(st)
	return own != nil && slices.ContainsFunc(a.known, func(d lang.Definition) bool {
		if d.Name != own.Name {
			return false
		}
		return !own.IsTest || a.target.parsed().tokens(d.Statement.Span) == a.block.tokens(st.Span)
	})
}

// take puts a statement right after the example, or after the top-level statement that holds the example.
func (a *testAdder) take(st *syntax.Node, besideExample bool) {
	t := a.target
	after := a.example
	for !besideExample && after.Parent != t.parsed().Root {
		after = after.Parent
	}
	code := a.withKnownCall(st, a.withFreeName(st, a.block.slice(a.block.wholeLines(st))))
	place := t.parsed().wholeLines(after)
	lines := t.fit(linetext.Split(t.parsed().slice(place)), linetext.Split(code), quotedLines(t.Path, code))
	// The statement gets as many blank lines above it as its neighbour has.
	above := t.NewText[:place.Start]
	blanks := min(max(len(above)-len(strings.TrimRight(above, "\n"))-1, 1), 2)
	t.splices = append(t.splices, splice{start: place.End, end: place.End, text: strings.Repeat("\n", blanks) + linetext.Terminated(strings.Join(lines, "\n"))})
	for i := append(attributes(st), st)[0].Lo; i < st.Hi; i++ {
		a.used[a.block.At(i).Text] = true
	}
	a.hasTest = a.hasTest || a.holdsTest(st)
}

// withFreeName renames a test or a class that would take the place of an old one.
func (a *testAdder) withFreeName(st *syntax.Node, code string) string {
	name := st.Kid(syntax.Key).Word()
	if d := a.definitionOf(st); d != nil {
		name = d.Name
	}
	stem := strings.TrimRight(name, "'\"`")
	free := name
	isTaken := func(name string) bool {
		return a.target.parsed().bound[name] || slices.ContainsFunc(a.known, func(d lang.Definition) bool { return d.Name == name })
	}
	for n := 2; isTaken(free); n++ {
		free = fmt.Sprintf("%s_%d%s", stem, n, name[len(stem):])
	}
	return strings.Replace(code, name, free, 1)
}

// withKnownCall turns a subtest, such as t.test("adds", f), into a test like the example,
// since the file has no t at that place.
func (a *testAdder) withKnownCall(st *syntax.Node, code string) string {
	called, usual := firstCalled(st), firstCalled(a.example)
	holder := called.Kid(syntax.Subject).Word()
	testCalls := a.block.language.TestCalls
	callsTestMethod := called.Is(syntax.Member) && testCalls.Has(called.Word())
	isSubtest := callsTestMethod && !testCalls.Has(holder)
	holderIsImported := a.target.parsed().imported[holder] || a.block.imported[holder]
	lacksHolder := isSubtest && !holderIsImported
	if !lacksHolder || usual == nil {
		return code
	}
	return strings.Replace(code, called.Text(), usual.Text(), 1)
}

func firstCalled(st *syntax.Node) *syntax.Node {
	for n := range st.Walk {
		if n.Is(syntax.Call) && n.Lo == st.Lo {
			return n.Kid(syntax.Subject)
		}
	}
	return nil
}
