package patch

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/source"
)

// A splice replaces a range of a file's text.
type splice struct {
	start, end int
	text       string
}

// mergeFunctions replaces, in files, the namesakes of the functions in code, and
// returns the new texts by path. New helpers, imports and constants that come
// with them go to the first file that changes.
func mergeFunctions(files []File, code string) map[string]string {
	var parsed []*source.File
	for _, f := range files {
		if file := source.Parse(f.Path, f.NewText); file != nil {
			parsed = append(parsed, file)
		}
	}
	for _, file := range parsed {
		if texts := mergeParsed(parsed, source.Parse(file.Path, code)); len(texts) > 0 {
			return texts
		}
	}
	return nil
}

func mergeParsed(files []*source.File, block *source.File) map[string]string {
	splices := map[*source.File][]splice{}
	var home *source.File
	var anchor source.Func
	var helpers []source.Func
	for _, fn := range outermost(block) {
		file, old, found := namesake(files, block, fn)
		if !found {
			helpers = append(helpers, fn)
			continue
		}
		text := fitFunction(file, old, block, fn)
		if home == nil || text != file.Text[old.Start:old.End] && len(splices[home]) == 0 {
			home, anchor = file, old
		}
		if text != file.Text[old.Start:old.End] {
			splices[file] = append(splices[file], splice{old.Start, old.End, text})
		}
	}
	if home == nil {
		return nil
	}
	for _, fn := range helpers {
		// A helper is called by the code that it came with. A demonstration or
		// an echoed test is not.
		if strings.Count(block.Text, fn.Name) > 1 && fn.Name != "main" {
			text := strings.TrimSuffix(fitFunction(home, anchor, block, fn), "\n")
			splices[home] = append(splices[home], splice{anchor.End, anchor.End, "\n" + text + "\n"})
		}
	}
	splices[home] = append(splices[home], declarations(home, block)...)
	texts := map[string]string{}
	for file, all := range splices {
		texts[file.Path] = applySplices(file.Text, all)
	}
	return texts
}

// applySplices applies the splices in the order of their places. Of two that
// overlap, the later in the list is kept.
func applySplices(text string, all []splice) string {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b splice) int { return cmp.Compare(b.start, a.start) })
	limit := len(text)
	for _, s := range all {
		if s.end <= limit {
			text, limit = text[:s.start]+s.text+text[s.end:], s.start
		}
	}
	return text
}

func outermost(f *source.File) []source.Func {
	var funcs []source.Func
	for _, fn := range f.Funcs {
		if len(funcs) == 0 || fn.Start >= funcs[len(funcs)-1].End {
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// namesake finds the function that fn is a rewrite of. Among several of its
// name, the owner decides, then the share of common lines, then the files' order.
func namesake(files []*source.File, block *source.File, fn source.Func) (home *source.File, old source.Func, found bool) {
	lines, best := codeLines(block.Text[fn.Start:fn.End]), -1.0
	for _, file := range files {
		for _, candidate := range file.Funcs {
			if file.Language != block.Language || candidate.Name != fn.Name {
				continue
			}
			theirs, score := codeLines(file.Text[candidate.Start:candidate.End]), 0.0
			for _, line := range lines {
				if slices.ContainsFunc(theirs, func(their string) bool { return sameCode(their, line) }) {
					score += 1 / float64(max(len(lines), len(theirs)))
				}
			}
			if fn.Owner != "" && fn.Owner == candidate.Owner {
				score++
			}
			if score > best {
				home, old, best = file, candidate, score
			}
		}
	}
	return home, old, home != nil
}

// fitFunction returns the text of fn, indented to stand where old does.
func fitFunction(file *source.File, old source.Func, block *source.File, fn source.Func) string {
	was := file.Text[old.Start:old.End]
	lines := fit(strings.Split(file.Text, "\n"), codeLines(was), codeLines(block.Text[fn.Start:fn.End]))
	text := strings.Join(lines, "\n")
	if strings.HasSuffix(was, "\n") {
		text += "\n"
	}
	return text
}
