package locate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// setUpBytes is the most that is shown of a test's tables and set-up.
const setUpBytes = 450

// code shows the failing test with its tables and set-up, at a cost of at most budget.
func (f failure) code(budget int) string {
	if f.test == nil {
		return ""
	}
	heading := "\nThe test, in " + f.test.file.path
	if f.needsLineQuoted() {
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
	wanted := f.rows(f.test)
	if f.line > 0 {
		wanted = slices.Concat([]int{f.line}, wanted, f.test.file.sourcesOf(f.line))
	}
	code := f.test.around(wanted, budget-cost(tables), 4)
	if code == "" {
		return ""
	}
	code = tables + code
	showsHelper := f.helper != nil && f.test.endLine-f.test.line < 5 // the test says too little alone
	if showsHelper {
		code += f.helper.around([]int{f.helperLine}, budget-cost(code), 4)
	}
	room := min(budget-cost(code), setUpBytes)
	for _, sec := range f.setUp {
		if showsHelper && sec == f.helper {
			continue
		}
		if more := sec.fenced(sec.code()); cost(more) <= room {
			code = more + code
			room -= cost(more)
		}
	}
	return text + code
}

// needsLineQuoted reports whether the failed line is known, and is more exact than the test as a whole.
func (f failure) needsLineQuoted() bool {
	if f.line == 0 {
		return false
	}
	startsLongStatement := !f.test.function && f.test.endLine > f.line
	return f.line > f.test.line || startsLongStatement
}

// rows returns the lines of a section whose literals the failure repeats, best first.
func (f failure) rows(sec *section) []int {
	const maxRows = 2
	said := strings.ReplaceAll(f.name, "_", " ") + " " + f.name + " " + firstLine(f.message)
	matches := map[int][]string{}
	uses := map[string]int{}
	for _, t := range sec.file.tokens(sec.line, sec.endLine) {
		text := strings.Trim(t.Text, "\"'`")
		isLiteral := t.Kind == syntax.String || t.Kind == syntax.Number
		if !isLiteral || len(text) <= 1 {
			continue
		}
		if strings.Contains(said, text) && !sec.file.isCheck(t.Line) {
			matches[t.Line] = append(matches[t.Line], text)
			uses[text]++
		}
	}
	score := map[int]float64{}
	best := 0.0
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
// wanted lines in order, and up to reach lines round the first of those, as far as budget allows.
func (sec *section) around(wanted []int, budget, reach int) string {
	const short = 1200
	if text := sec.fenced(span(sec.attributesAbove(), sec.endLine)); cost(text) <= min(budget, short) {
		return text
	}
	lines := selection{}
	text := ""
	try := func(first, last int) bool {
		more := maps.Clone(lines)
		more.add(max(first, sec.line), min(last, sec.endLine))
		longer := sec.fenced(more)
		if cost(longer) > budget {
			return false
		}
		lines = more
		text = longer
		return true
	}
	try(sec.line, sec.line)
	for _, n := range wanted[:min(len(wanted), 6)] {
		if !try(sec.file.row(n)) {
			try(n, n)
		}
	}
	centre := sec.line
	if len(wanted) > 0 {
		centre = wanted[0]
	}
	budget = min(budget, short*2/3)
	for d := 1; d <= reach; d++ {
		if !try(centre-d, centre+d/3) {
			break
		}
	}
	return text
}

// attributesAbove returns the first line of the attributes on a function, or
// its own if they are long, as a table of rows is.
func (sec *section) attributesAbove() int {
	const longest = 200
	f := sec.file
	n := sec.line
	for n > 1 && f.lines[f.lines[n-1].head].statement.Is(syntax.Attribute) {
		if len(f.slice(f.lines[n-1].head, sec.line-1)) > longest {
			break
		}
		n = f.lines[n-1].head
	}
	return n
}

// row returns the lines of the statement or short table row that holds line n.
func (f *file) row(n int) (first, last int) {
	const longest = 12
	if definition := f.lines[n].statement; definition.Is(syntax.Class, syntax.Function) {
		return n, min(definition.EndLine(), n+longest)
	}
	first, last = f.shortStatement(n)
	// A field of a row says little without the others.
	field := f.lines[n].statement
	isNestedItem := field.Plays(syntax.Item) && field.Parent.Plays(syntax.Item, syntax.Value)
	if isNestedItem && !field.Is(syntax.List) {
		if row := field.Parent; row.Parent.Is(syntax.List, syntax.Pair) && n-row.Line() <= longest/2 {
			return row.Line(), min(row.EndLine(), row.Line()+longest)
		}
	}
	return first, last
}
