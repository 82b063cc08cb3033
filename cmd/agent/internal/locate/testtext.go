package locate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// code shows the failing test and its tables, at a cost of at most budget.
func (f failure) code(budget int) string {
	if f.test == nil {
		return ""
	}
	heading := "\nThe test, in " + f.test.file.path
	if f.line > f.test.line || f.line > 0 && !f.test.function && f.test.endLine > f.line {
		heading += ", fails at " + f.test.file.quote(f.line)
	}
	if row := f.row(); len(row) > 0 {
		heading += ", with " + listVariables(row, budget/3)
	}
	text := heading + ":\n"
	budget -= cost(text)
	var tables string
	for _, table := range f.tables {
		if rows := f.rows(table); len(rows) > 0 || table.endLine-table.line < 10 {
			tables += table.around(rows, budget/3-cost(tables), 0)
		}
	}
	hot := f.rows(f.test)
	if f.line > 0 {
		hot = slices.Concat([]int{f.line}, hot, f.test.file.assignmentsFor(f.line))
	}
	code := f.test.around(hot, budget-cost(tables), 8)
	if code == "" {
		return ""
	}
	if code = tables + code; f.helper != nil && f.test.endLine-f.test.line < 5 { // the test says too little alone
		code += f.helper.around([]int{f.helperLine}, budget-cost(code), 8)
	}
	return text + code
}

// rows returns the lines of a section whose literals the failure repeats, best first.
func (f failure) rows(sec *section) []int {
	const maxRows = 2
	said := strings.ReplaceAll(f.name, "_", " ") + " " + f.name + " " + firstLine(f.message)
	matches, uses := map[int][]string{}, map[string]int{}
	for _, t := range sec.file.tokens(sec.line, sec.endLine) {
		text := strings.Trim(t.Text, "\"'`")
		if (t.Kind == syntax.String || t.Kind == syntax.Number) && len(text) > 1 && strings.Contains(said, text) {
			matches[t.Line] = append(matches[t.Line], text)
			uses[text]++
		}
	}
	score, best := map[int]float64{}, 0.0
	for n, texts := range matches {
		for _, text := range texts {
			score[n] += float64(len(text)) / float64(uses[text])
			best = max(best, score[n])
		}
	}
	rows := slices.SortedFunc(maps.Keys(score), func(a, b int) int { return cmp.Or(cmp.Compare(score[b], score[a]), a-b) })
	rows = slices.DeleteFunc(rows, func(n int) bool { return score[n] < max(1, best/2) })
	return rows[:min(len(rows), maxRows)]
}

// around shows a section whole if it is short. Else it shows its first line, the
// hot ones in order, and up to reach lines round the hottest, as far as budget allows.
func (sec *section) around(hot []int, budget, reach int) string {
	const short = 900
	lines := selection{}
	lines.add(sec.line, sec.endLine)
	if text := sec.fenced(lines); cost(text) <= min(budget, short) {
		return text
	}
	lines, text := selection{}, ""
	try := func(first, last int) bool {
		more := maps.Clone(lines)
		more.add(max(first, sec.line), min(last, sec.endLine))
		longer := sec.fenced(more)
		if cost(longer) > budget {
			return false
		}
		lines, text = more, longer
		return true
	}
	try(sec.line, sec.line)
	for _, n := range hot[:min(len(hot), 6)] {
		if !try(sec.file.row(n)) {
			try(n, n)
		}
	}
	centre := sec.line
	if len(hot) > 0 {
		centre = hot[0]
	}
	budget = min(budget, short)
	for d := 1; d <= reach; d++ {
		if !try(centre-d, centre+d/3) {
			break
		}
	}
	return text
}

// row returns the lines of the statement or short table row that holds line n.
func (f *file) row(n int) (first, last int) {
	const longest = 12
	first, last = f.statement(n)
	if last-first > longest {
		first, last = n, n
	}
	// A field of a row says little without the others.
	field := f.lines[n].statement
	if field.Plays(syntax.Item) && field.Parent.Plays(syntax.Item, syntax.Value) && !field.Is(syntax.List) {
		if row := field.Parent; row.Parent.Is(syntax.List, syntax.Pair) && n-row.Line() <= longest/2 {
			return row.Line(), min(row.EndLine(), row.Line()+longest)
		}
	}
	return first, last
}
