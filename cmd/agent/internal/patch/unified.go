package patch

import (
	"slices"
	"strings"
)

// isDiff reports whether code is a diff, which models write unasked.
func isDiff(code string) bool {
	lines := codeLines(code)
	marked := func(sign string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, sign) })
	}
	return marked("+") && (marked("-") || marked("@@"))
}

// mergeDiff applies each hunk to the first file that it fits, and returns the
// new texts by path, or none if a hunk fits nowhere.
func mergeDiff(files []File, code string) map[string]string {
	texts := map[string]string{}
	for _, hunk := range hunks(code) {
		placed := slices.ContainsFunc(files, func(f File) bool {
			if text, ok := texts[f.Path]; ok {
				f.NewText = text
			}
			text, err := replaceLoose(f.NewText, hunk.old, hunk.new)
			if err == nil {
				texts[f.Path] = text
			}
			return err == nil
		})
		if !placed {
			return nil
		}
	}
	return texts
}

type hunk struct{ old, new string }

func hunks(code string) []hunk {
	all := []hunk{{}}
	for line := range strings.Lines(code) {
		last := &all[len(all)-1]
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "index "):
		case strings.HasPrefix(line, "@@"):
			all = append(all, hunk{})
		// The sign becomes a space, since models leave out that of a context line
		// as often as not, and indentation is fitted anyway.
		case line[0] == '-':
			last.old += " " + line[1:]
		case line[0] == '+':
			last.new += " " + line[1:]
		default:
			last.old, last.new = last.old+line, last.new+line
		}
	}
	return slices.DeleteFunc(all, func(h hunk) bool { return h.old == h.new })
}
