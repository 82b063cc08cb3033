package javascript

import (
	"path"
	"strings"

	"golang.org/x/net/html"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

const componentExtensions = ".vue .svelte"

func isComponent(file string) bool {
	return syntax.Words(componentExtensions).Has(strings.ToLower(path.Ext(file)))
}

// Scripts returns the script blocks of a component, or nil for any other file.
func Scripts(file, text string) []spec.Part {
	if !isComponent(file) {
		return nil
	}
	var parts []spec.Part
	line := 1
	counted := 0 // the offset up to which lines are counted
	for _, s := range scriptBlocks(text) {
		line += strings.Count(text[counted:s.Start], "\n")
		counted = s.Start
		parts = append(parts, spec.Part{Extension: s.extension, Line: line, Code: text[s.Start:s.End]})
	}
	return parts
}

// markup returns all of a component but for the code in its script blocks. A
// model's reply is read under the component's name too, and may start inside a block.
func markup(file, text string) []syntax.Range {
	if !isComponent(file) {
		return nil
	}
	first := markupStart(text)
	if first == len(text) {
		return nil
	}
	var all []syntax.Range
	start := first
	for _, s := range scriptBlocks(text[first:]) {
		all = append(all, syntax.Range{Start: start, End: first + s.Start})
		start = first + s.End
	}
	return append(all, syntax.Range{Start: start, End: len(text)})
}

// markupStart returns the length of the code, if any, that a text starts with.
func markupStart(text string) int {
	opensMarkup := spec.Phrases{"<", "{#", "{@", "{{"}
	if opensMarkup.Start(strings.TrimLeft(text, "\ufeff \t\r\n")) {
		return 0
	}
	code, _, _ := strings.Cut(text, "</script")
	for line := range strings.Lines(code) {
		if strings.HasPrefix(strings.TrimSpace(line), "<script") {
			return 0
		}
	}
	return len(code)
}

// A scriptBlock is what stands between the tags.
type scriptBlock struct {
	syntax.Range
	extension string
}

// scriptBlocks finds a component's own scripts, and none that it only shows or quotes.
func scriptBlocks(text string) []scriptBlock {
	const holders syntax.Words = "template svelte:head docs"
	var blocks []scriptBlock
	tags := html.NewTokenizer(strings.NewReader(text))
	depth := 0 // how many of the holders are open
	end := 0
	extension := "" // of the block whose code comes next
	for kind := tags.Next(); kind != html.ErrorToken; kind = tags.Next() {
		start := end
		end += len(tags.Raw())
		if extension != "" && kind == html.TextToken {
			blocks = append(blocks, scriptBlock{syntax.Range{Start: start, End: end}, extension})
		}
		extension = ""
		tag := tags.Token()
		// A component may have a tag's name, as <Title> has, and any tag may close itself.
		if kind != html.StartTagToken || !(spec.Phrases{"<script", "<style"}).Start(text[start:]) {
			tags.NextIsNotRawText()
		}
		switch {
		case kind == html.EndTagToken && holders.Has(tag.Data):
			depth = max(depth-1, 0)
		case kind != html.StartTagToken:
		case holders.Has(tag.Data):
			depth++
		case depth > 0:
		case tag.Data == "script" && standsAlone(text, start):
			extension = scriptExtension(tag.Attr)
		}
	}
	return blocks
}

// standsAlone reports whether the tag at an offset is a real script tag. It is not if it
// is quoted in a string, or is a component such as <Script>.
func standsAlone(text string, offset int) bool {
	before := strings.TrimRight(text[:offset], "\ufeff \t")
	follows := before == "" || spec.Phrases{"\n", ">"}.End(before)
	return follows && strings.HasPrefix(text[offset:], "<script")
}

// scriptExtension returns "" for a block of data, or of another language.
func scriptExtension(attributes []html.Attribute) string {
	dialect := "js"
	for _, a := range attributes {
		typeDecides := a.Key == "type" && dialect == "js"
		if a.Key == "lang" || typeDecides {
			dialect = a.Val
		}
	}
	switch strings.TrimPrefix(dialect, "text/") {
	case "js", "javascript", "module":
		return ".mjs"
	case "ts", "typescript":
		return ".ts"
	case "jsx", "tsx":
		return "." + dialect
	}
	return ""
}
