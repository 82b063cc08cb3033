package reply

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// codeAround returns the whole lines round an offset to which code may be added. In a
// component, such as a Svelte file, those are the lines between the tags of one script.
func codeAround(file *syntax.File, offset int) syntax.Range {
	code := syntax.Range{End: len(file.Text)}
	for _, markup := range file.Markup() {
		if markup.End <= offset {
			code.Start = markup.End
		} else if markup.Start >= offset {
			code.End = markup.Start
			break
		}
	}
	inside := file.Text[code.Start:code.End]
	if code.End < len(file.Text) {
		code.End = code.Start + strings.LastIndexByte(inside, '\n') + 1
	}
	if code.Start > 0 {
		code.Start += strings.IndexByte(inside, '\n') + 1
	}
	return code
}

// endOfCode returns where code is added that has no neighbour.
func endOfCode(file *syntax.File) int {
	return codeAround(file, file.At(file.Len()-1).Offset).End
}

// startAbove returns the start of the paragraph of code that an offset is in.
func startAbove(file *syntax.File, offset int) int {
	return max(paragraphStart(file.Text, offset), min(codeAround(file, offset).Start, offset))
}

// markupPieces makes new pieces of the markup in a piece whose functions have been placed, so
// that it can be placed as fragments. The lines with the scripts' tags are left out.
func markupPieces(p *piece) []*piece {
	var pieces []*piece
	for _, markup := range p.outline.Markup() {
		text := p.outline.slice(markup)
		if markup.Start > 0 {
			_, text, _ = strings.Cut(text, "\n")
		}
		if markup.End < len(p.outline.Text) {
			text = text[:strings.LastIndexByte(text, '\n')+1]
		}
		if strings.TrimSpace(text) != "" {
			pieces = append(pieces, &piece{Block: Block{Code: text, Tag: p.Tag}, number: p.number, named: p.firstChange().target})
		}
	}
	return pieces
}
