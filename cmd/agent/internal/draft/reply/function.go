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

// Each of these is compared with all of its kind in the file, so their number is bounded.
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

// placeFunctions has each function of a piece replace the one of that name in a file. It
// reads the piece in the language of the first file that has such a function.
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
		p.outline = block
		p.rewrites = rewrites
		p.placed = true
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
			p.changing = i
			changed = true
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

// markCuts indents each cutMark, so that none seems to end the function that it is in.
func markCuts(code string) string {
	lines := strings.Split(code, "\n")
	inside := ""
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
	funcs := block.outermost()
	copies := map[member]int{}
	for _, fn := range funcs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		key := member{fn.Owner, fn.Name}
		copies[key]++
		// Beside other functions, a stub stands for one that the reply leaves alone.
		isLeftAlone := len(funcs) > 1 && isStub(block, fn)
		isUsable := !isLeftAlone && isClosed(block, fn)
		if copies[key] > maxCopies || !isUsable {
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

// isClosed reports whether a function is whole, or has a cutMark that explains its missing brace.
func isClosed(block *outline, fn syntax.Func) bool {
	body := fn.Node.Kid(syntax.Body)
	lacksBrace := block.Is(body.Lo, "{") && block.Partner(body.Lo) == body.Lo
	return !lacksBrace || strings.Contains(block.slice(fn.Range), cutMark)
}

// splices returns what turns r.old into the block's function.
func (r rewrite) splices(p *piece) []splice {
	file := r.target.parsed()
	old := r.extent()
	code := r.withSurroundings(p.outline)
	if remarks := p.outline.remarksAfter(r.fn); remarks != "" {
		code = code + remarks
		old.End = old.End + len(file.remarksAfter(r.old))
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

// extent returns the lines of r.old. If a bracket is missing or stray, which may be the very
// fault, the parser finds the wrong end. The indentation is then used instead.
func (r rewrite) extent() syntax.Range {
	file := r.target.parsed()
	extent := r.old.Range
	if !file.unbalanced {
		return extent
	}
	// Where tabs and spaces are mixed, a tab is eight columns.
	columns := func(indent string) int { return len(indent) + 7*strings.Count(indent, "\t") }
	margin := columns(linetext.Indent(file.slice(extent)))
	end := r.old.Node.Kid(syntax.Body).Lo + 1
	isInside := func(token int) bool { return !file.StartsLine(token) || columns(file.Indent(token)) > margin }
	isClosingBrace := func(token int) bool { return file.Is(token, "}") && columns(file.Indent(token)) >= margin }
	for end < file.Len() && isInside(end) {
		end++
	}
	if end == file.Len() || !isClosingBrace(end) {
		end--
	}
	extent.End = file.LineEnd(end)
	return extent
}

// withSurroundings returns the lines of the block's function. If r.old is a value, as in
// "exports.f = function () {};", they keep the text round it unless they have their own.
func (r rewrite) withSurroundings(block *outline) string {
	file := r.target.parsed()
	fn := r.fn.Node
	old := r.old.Node
	code := block.slice(r.fn.Range)
	start, end := block.At(fn.Lo).Offset-r.fn.Start, block.At(fn.Hi-1).End()-r.fn.Start
	endsLine := func(o *outline, n *syntax.Node) bool { return n.Hi == o.Len() || o.StartsLine(n.Hi) }
	dropsTail := endsLine(block, fn) && !endsLine(file, old)
	hasClearEnd := !file.unbalanced && !file.Grammar.Indented
	if dropsTail && hasClearEnd {
		code = code[:end] + file.Text[file.At(old.Hi-1).End():r.old.End]
	}
	standsAlone := fn.IsStatement() && block.StartsLine(fn.Lo)
	wasValue := old.Plays(syntax.Value) && file.Is(old.Lo, block.At(fn.Lo).Text)
	if standsAlone && wasValue {
		code = code[:start] + strings.TrimLeft(file.Text[r.old.Start:file.At(old.Lo).Offset], " \t") + code[start:]
	}
	return code
}

// newAttributes returns the splices for the attributes that the block adds or
// changes. One that it lacks stays, since the model may not have been shown it.
func (r rewrite) newAttributes(p *piece) []splice {
	file, block := r.target.parsed(), p.outline
	existing, written := attributes(r.old.Node), attributes(r.fn.Node)
	if max(len(written), len(existing)) > maxAttributes {
		return nil
	}
	has := func(o *outline, all []*syntax.Node, tokens string) int {
		return slices.IndexFunc(all, func(n *syntax.Node) bool { return o.tokens(n.Span) == tokens })
	}
	var splices []splice
	at := file.LineStart(append(existing, r.old.Node)[0].Lo)
	for _, attribute := range written {
		if i := has(file, existing, block.tokens(attribute.Span)); i >= 0 {
			at = file.LineEnd(existing[i].Hi - 1)
			continue
		}
		s := splice{at, at, r.fitted(block, block.Indent(attribute.Lo)+attribute.Text()), p}
		isVersion := func(n *syntax.Node) bool {
			return attributeName(n) == attributeName(attribute) && has(block, written, file.tokens(n.Span)) < 0
		}
		if i := slices.IndexFunc(existing, isVersion); i >= 0 {
			s.start, s.end = file.LineStart(existing[i].Lo), file.LineEnd(existing[i].Hi-1)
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
