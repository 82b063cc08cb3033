package rename

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

var (
	dottedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+(?:[.:]\w+)+$`) })
	// codeInMarkup matches the start of a line up to a tag's name, or up to a place where markup holds code.
	codeInMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:</?|\{[^}]*|[:@][\w.-]+="[^"]*)$`) })
)

// usesInText finds the uses inside strings, markup and the examples of documentation.
func (r *resolver) usesInText(s *source) (uses []spec.Use) {
	old := r.rename.From.Name
	if r.rename.Sort == spec.Parameter || r.rename.Sort == spec.Local {
		return nil
	}
	add := func(at int, certainty spec.Certainty) {
		uses = append(uses, spec.Use{Path: s.Path, Range: syntax.Range{Start: at, End: at + len(old)}, Text: r.rename.To.Name, Certainty: certainty})
	}
	for token := range s.Len() {
		if t := s.At(token); t.Kind == syntax.String {
			for _, at := range WordsIn(t.Text, old) {
				if r.isStaleInString(s, token, at) {
					add(t.Offset+at, spec.Resolved)
				}
			}
		}
	}
	examples := s.language.TestsIn(s.File)
	for _, part := range slices.Concat(s.Markup(), examples) {
		for _, at := range WordsIn(s.Text[part.Start:part.End], old) {
			before := s.Text[strings.LastIndexByte(s.Text[:part.Start+at], '\n')+1 : part.Start+at]
			switch isCode := slices.Contains(examples, part) || codeInMarkup().MatchString(before); {
			case !isCode:
			case !strings.HasSuffix(before, ".") && r.isStaleHere(s, spec.NoToken):
				add(part.Start+at, spec.Resolved)
			default:
				add(part.Start+at, spec.Doubtful)
			}
		}
	}
	return uses
}

// isStaleInString reports whether the old name, so many bytes into a string, names the renamed thing.
func (r *resolver) isStaleInString(s *source, token, at int) bool {
	old, text := r.rename.From.Name, s.word(token)
	content := text[min(1, len(text)):max(len(text)-1, 1)]
	n := s.NodeAt(token)
	isQuoted := strings.ContainsAny(text[:1], "\"'`") || !s.Grammar.BareKeys
	isTag := !isQuoted && spec.Phrases{"<", "</"}.End(text[:at])
	switch {
	case isTag:
		return r.isStaleHere(s, token)
	case n.Is(syntax.Type) && s.language.Docstrings: // a class that is named before it is defined
		return !strings.Contains(n.Text(), "Literal[") && r.isStaleHere(s, token)
	case s.language.Submodules && dottedName().MatchString(content):
		parts := r.dotted(s, content[:at-1+len(old)])
		return len(parts) > 1 && parts[len(parts)-1].is == stale
	case content != old:
		return false
	case s.namesMember(token):
		return r.member(r.held(r.endingAt(s, token-2)), old).is == stale
	}
	return s.isInExportList(token) && r.listed(s, old)
}

// listed reports whether a name in a module's list of its names is stale.
func (r *resolver) listed(s *source, name string) bool {
	return !r.isTaken(s) && r.inModule(moduleOf(s.Path), name).is == stale
}

// namesMember reports whether a string is an index, or a second argument as in patch(module, "name").
func (s *source) namesMember(token int) bool {
	n := s.NodeAt(token)
	if !n.Plays(syntax.Item) {
		return false
	}
	isSecond := n.Parent.Is(syntax.Call) && n.Sibling(-2).Plays(syntax.Subject)
	return isSecond || n.Parent.Is(syntax.Index)
}

func (s *source) isInExportList(token int) bool {
	statement := s.NodeAt(token).Enclosing(syntax.Simple)
	return statement != nil && s.word(statement.Lo) == s.language.ExportList
}

// WordsIn returns where a text has a word, other than as a part of a longer one.
func WordsIn(text, word string) (offsets []int) {
	isWordByte := func(at int) bool {
		if at < 0 || at >= len(text) {
			return false
		}
		return text[at] == '_' || unicode.In(rune(text[at]), unicode.Letter, unicode.Digit)
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		from = at + len(word)
		if !isWordByte(at-1) && !isWordByte(from) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}
