package reply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// Bounds on the things of which each is compared with all of its kind in the file.
const (
	maxCopies     = 32 // functions of one name and owner in a block
	maxAttributes = 32 // of one function
)

// A rewrite is a function of a block, with the one in a file that it stands for.
type rewrite struct {
	fn     syntax.Func
	target *target
	old    syntax.Func
}

// placeFunctions replaces the namesakes of a piece's functions. It reads the
// piece in the language of the first file that has any.
func (m *merger) placeFunctions(ctx context.Context, p *piece) error {
	if p.isEdit {
		return nil
	}
	files := m.candidates(p)
	if slices.ContainsFunc(files, func(t *target) bool { return t.quotesOriginal(p.Code) }) {
		p.placed = true
		return nil
	}
	tried := map[*spec.Language]bool{nil: true}
	for _, t := range files {
		language := lang.Of(t.Path)
		if tried[language] {
			continue
		}
		tried[language] = true
		block := parseBlock(t.Path, p.Code)
		same := slices.DeleteFunc(slices.Clone(files), func(t *target) bool { return lang.Of(t.Path) != language })
		rewrites, err := m.findRewrites(ctx, p, block, same)
		if err != nil {
			return err
		}
		if rewrites == nil {
			continue
		}
		p.outline, p.rewrites, p.placed = block, rewrites, true
		m.rewriteAll(p)
		m.pieces = append(m.pieces, markupPieces(p)...)
		break
	}
	return nil
}

func (m *merger) rewriteAll(p *piece) {
	changed := false
	for i, r := range p.rewrites {
		splices := r.splices(p)
		if splices != nil && !changed {
			p.changing, changed = i, true
		}
		r.target.splices = append(r.target.splices, splices...)
		for _, n := range append(attributes(r.fn.Node), r.fn.Node) {
			maps.Copy(m.needed, p.outline.freeNames(n))
		}
	}
}

// parseBlock reads a block, which may hold a function without what it stands in.
func parseBlock(path, code string) *outline {
	code = markCuts(code)
	block := newOutline(path, code)
	// A table's entry, as in "name: function () {}", is no statement.
	startsWithFunction := func(o *outline, line int) bool { return len(o.Funcs) > 0 && o.Funcs[0].Line == line }
	if first := block.At(0).Line; !block.Grammar.Indented && !startsWithFunction(block, first) {
		if table := newOutline(path, "({\n"+code+"})\n"); startsWithFunction(table, first+1) {
			return table
		}
	}
	return block
}

// markCuts indents the evidence's marks of a cut, so that none ends a function.
func markCuts(code string) string {
	lines, inside := strings.Split(code, "\n"), ""
	for i, line := range lines {
		switch text := strings.TrimSpace(line); {
		case text == cutMark:
			lines[i] = inside + cutMark
		case strings.HasSuffix(text, ":"):
			inside = linetext.Indent(line) + "    "
		case text != "":
			inside = linetext.Indent(line)
		}
	}
	return strings.Join(lines, "\n")
}

func (m *merger) findRewrites(ctx context.Context, p *piece, block *outline, files []*target) ([]rewrite, error) {
	var rewrites []rewrite
	funcs, copies := block.outermost(), map[member]int{}
	for _, fn := range funcs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		key := member{fn.Owner, fn.Name}
		if copies[key]++; copies[key] > maxCopies || isStub(block, fn) && len(funcs) > 1 || !isClosed(block, fn) {
			continue
		}
		q := query{piece: p, block: block, fn: fn, alone: len(funcs) == 1 && len(m.pieces) == 1, places: m.Places}
		r, err := q.namesake(files)
		if err != nil {
			return nil, err
		}
		if r.target != nil {
			rewrites = append(rewrites, r)
		}
	}
	return rewrites, nil
}

// isStub reports whether a function's body has nothing that runs.
func isStub(block *outline, fn syntax.Func) bool {
	body := fn.Node.Kid(syntax.Body)
	return body.Is(syntax.Block) && !slices.ContainsFunc(body.Kids, func(n *syntax.Node) bool {
		return !n.IsBareString() && !slices.Contains([]string{block.language.Pass, ellipsis, "…", cutMark}, n.Text())
	})
}

// isClosed tells a function from the first half of one.
func isClosed(block *outline, fn syntax.Func) bool {
	body := fn.Node.Kid(syntax.Body)
	return !block.Is(body.Lo, "{") || block.Partner(body.Lo) != body.Lo || strings.Contains(block.slice(fn.Range), cutMark)
}

// splices returns what turns r.old into the block's function.
func (r rewrite) splices(p *piece) []splice {
	file, old := r.target.parsed(), r.extent()
	code := r.withSurroundings(p.outline)
	if remarks := p.outline.remarksAfter(r.fn); remarks != "" {
		code, old.End = code+remarks, old.End+len(file.remarksAfter(r.old))
	}
	was := file.slice(old)
	text := linetext.EndedAs(was, r.fitted(p.outline, code))
	splices := r.newAttributes(p)
	if text != was {
		splices = append(splices, splice{old.Start, old.End, text, p})
	}
	return splices
}

// fitted returns some code of the block, indented to stand where r.old does.
func (r rewrite) fitted(block *outline, code string) string {
	actual := linetext.Split(r.target.parsed().slice(r.old.Range))
	return strings.Join(r.target.fit(actual, linetext.Split(code), quotedLines(block.Path, code)), "\n") + "\n"
}

// extent returns the lines of r.old. A missing or stray bracket, which may be the
// very fault, moves the end that the parser finds but not the indentation.
func (r rewrite) extent() syntax.Range {
	file, extent := r.target.parsed(), r.old.Range
	if !file.unbalanced {
		return extent
	}
	// Where tabs and spaces are mixed, a tab is eight columns.
	columns := func(indent string) int { return len(indent) + 7*strings.Count(indent, "\t") }
	margin := columns(linetext.Indent(file.slice(extent)))
	end := r.old.Node.Kid(syntax.Body).Lo + 1
	for end < file.Len() && (!file.StartsLine(end) || columns(file.Indent(end)) > margin) {
		end++
	}
	if end == file.Len() || !file.Is(end, "}") || columns(file.Indent(end)) < margin {
		end--
	}
	extent.End = file.LineEnd(end)
	return extent
}

// withSurroundings returns the lines of the block's function. Where r.old is a
// value, they get what binds it and what follows it, unless they have their own.
func (r rewrite) withSurroundings(block *outline) string {
	file, fn, old := r.target.parsed(), r.fn.Node, r.old.Node
	code := block.slice(r.fn.Range)
	start, end := block.At(fn.Lo).Offset-r.fn.Start, block.At(fn.Hi-1).End()-r.fn.Start
	endsLine := func(o *outline, n *syntax.Node) bool { return n.Hi == o.Len() || o.StartsLine(n.Hi) }
	if endsLine(block, fn) && !endsLine(file, old) && !file.unbalanced && !file.Grammar.Indented {
		code = code[:end] + file.Text[file.At(old.Hi-1).End():r.old.End]
	}
	if old.Plays(syntax.Value) && fn.IsStatement() && file.Is(old.Lo, block.At(fn.Lo).Text) && block.StartsLine(fn.Lo) {
		code = code[:start] + strings.TrimLeft(file.Text[r.old.Start:file.At(old.Lo).Offset], " \t") + code[start:]
	}
	return code
}

// newAttributes returns the splices for the attributes that the block adds or
// changes. One that it lacks stays, since the model may not have been shown it.
func (r rewrite) newAttributes(p *piece) []splice {
	file, block := r.target.parsed(), p.outline
	theirs, ours := attributes(r.old.Node), attributes(r.fn.Node)
	if max(len(ours), len(theirs)) > maxAttributes {
		return nil
	}
	has := func(o *outline, all []*syntax.Node, tokens string) int {
		return slices.IndexFunc(all, func(n *syntax.Node) bool { return o.tokens(n.Span) == tokens })
	}
	var splices []splice
	at := file.LineStart(append(theirs, r.old.Node)[0].Lo)
	for _, attribute := range ours {
		if i := has(file, theirs, block.tokens(attribute.Span)); i >= 0 {
			at = file.LineEnd(theirs[i].Hi - 1)
			continue
		}
		s := splice{at, at, r.fitted(block, block.Indent(attribute.Lo)+attribute.Text()), p}
		isVersion := func(n *syntax.Node) bool {
			return attributeName(n) == attributeName(attribute) && has(block, ours, file.tokens(n.Span)) < 0
		}
		if i := slices.IndexFunc(theirs, isVersion); i >= 0 {
			s.start, s.end = file.LineStart(theirs[i].Lo), file.LineEnd(theirs[i].Hi-1)
			at = s.end
		}
		splices = append(splices, s)
	}
	return splices
}

func attributeName(attribute *syntax.Node) string {
	name, _, _ := strings.Cut(attribute.Text(), "(")
	return name
}
