package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/advice"
	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/syntax"
	"countersign/internal/diff"
)

// A function of more lines than this that comes back at half its length was
// abridged, not corrected.
const longFunction = 30

// A splice replaces a range of a file's text.
type splice struct {
	start, end int
	text       string
}

// A rewrite is a function of a block, with the one in a file that it stands for.
type rewrite struct {
	fn   syntax.Func
	file *syntax.File
	old  syntax.Func
}

// mergeFunctions replaces, in files, the namesakes of the functions in code, and
// returns the new texts by path. What else the functions need from the block
// goes to the first file that changes.
func mergeFunctions(files []File, code string) (map[string]string, error) {
	var parsed []*syntax.File
	for _, f := range files {
		if file := lang.Parse(f.Path, f.NewText); file != nil {
			parsed = append(parsed, file)
		}
	}
	for _, file := range parsed {
		block := lang.Parse(file.Path, code)
		var rewrites []rewrite
		for _, fn := range outermost(block) {
			if r := namesake(parsed, block, fn); r.file != nil {
				rewrites = append(rewrites, r)
			}
		}
		if rewrites != nil {
			return mergeRewrites(block, rewrites)
		}
	}
	return nil, nil
}

func mergeRewrites(block *syntax.File, rewrites []rewrite) (map[string]string, error) {
	splices, first := map[*syntax.File][]splice{}, rewrites[0]
	for _, r := range rewrites {
		was, text := r.file.Text[r.old.Start:r.old.End], r.fit(block, r.fn)
		if lines := strings.Count(was, "\n"); lines > longFunction && 2*strings.Count(text, "\n") < lines {
			return nil, advice.With(fmt.Errorf("that would drop most of %s", r.old.Name), "write a line with only ... for each part that stays as it is")
		}
		if text == was {
			continue
		}
		if len(splices) == 0 {
			first = r
		}
		splices[r.file] = append(splices[r.file], splice{r.old.Start, r.old.End, text})
	}
	needed := slices.Concat(newImports(first.file, block), changedConstants(first.file, block), additions(block, first, rewrites))
	splices[first.file] = append(splices[first.file], needed...)
	texts := map[string]string{}
	for file, all := range splices {
		texts[file.Path] = applySplices(file.Text, all)
	}
	return texts, nil
}

// applySplices applies the splices in the order of their places. Of two that
// overlap, the later in the list is kept.
func applySplices(text string, all []splice) string {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b splice) int { return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(b.end, a.end)) })
	limit := len(text)
	for _, s := range all {
		if s.end <= limit {
			text, limit = text[:s.start]+s.text+text[s.end:], s.start
		}
	}
	return text
}

func outermost(f *syntax.File) []syntax.Func {
	var funcs []syntax.Func
	for _, fn := range f.Funcs {
		if len(funcs) == 0 || fn.Start >= funcs[len(funcs)-1].End {
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// namesake finds the function that fn is a rewrite of, if any. Among several of
// its name and owner, the share of common lines decides, then the files' order.
func namesake(files []*syntax.File, block *syntax.File, fn syntax.Func) rewrite {
	found, lines, best := rewrite{fn: fn}, codeLines(block.Text[fn.Start:fn.End]), -1.0
	for _, file := range files {
		for _, candidate := range file.Funcs {
			if file.Grammar != block.Grammar || candidate.Name != fn.Name || fn.Owner != "" && fn.Owner != candidate.Owner {
				continue
			}
			theirs, score := codeLines(file.Text[candidate.Start:candidate.End]), 0.0
			for _, line := range lines {
				if slices.ContainsFunc(theirs, func(their string) bool { return sameCode(their, line) }) {
					score += 1 / float64(max(len(lines), len(theirs)))
				}
			}
			if score > best {
				found.file, found.old, best = file, candidate, score
			}
		}
	}
	return found
}

// fit returns the text of the block's fn, indented to stand where r.old does.
func (r rewrite) fit(block *syntax.File, fn syntax.Func) string {
	was := r.file.Text[r.old.Start:r.old.End]
	lines := fit(strings.Split(r.file.Text, "\n"), codeLines(was), codeLines(block.Text[fn.Start:fn.End]))
	if fn == r.fn && !slices.Contains(commentLines(block, fn), true) {
		lines = restoreComments(codeLines(was), lines, commentLines(r.file, r.old))
	}
	text := strings.Join(lines, "\n")
	if strings.HasSuffix(was, "\n") {
		text += "\n"
	}
	return text
}

// commentLines marks the lines of fn that hold only a comment or its documentation.
func commentLines(f *syntax.File, fn syntax.Func) []bool {
	marks := make([]bool, fn.EndLine-fn.Line+1)
	mark := func(t syntax.Token, comment bool) {
		for line := max(t.Line, fn.Line); line <= min(t.EndLine(), fn.EndLine); line++ {
			marks[line-fn.Line] = comment
		}
	}
	for _, comment := range f.Comments {
		mark(comment, true)
	}
	first := fn.Node.Kid(syntax.Body).Kid(syntax.None)
	for i := fn.Node.Lo; i < fn.Node.Hi; i++ {
		mark(f.At(i), first.IsBareString() && first.Has(i) && f.StartsLine(first.Lo))
	}
	return marks
}

// restoreComments puts back the comments that start each changed run of actual. A
// model that wrote none was saving words, not asking to delete them.
func restoreComments(actual, replacement []string, comment []bool) []string {
	for _, c := range slices.Backward(diff.Lines(joinLines(actual), joinLines(replacement))) {
		first, n := c.Old.Line-1, 0
		for i := 0; i < c.Old.Count && (comment[first+i] || sameCode(actual[first+i], "")); i++ {
			if comment[first+i] {
				n = i + 1
			}
		}
		replacement = slices.Insert(replacement, c.New.Line-1, actual[first:first+n]...)
	}
	return replacement
}
