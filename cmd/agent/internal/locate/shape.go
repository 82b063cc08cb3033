package locate

import (
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// usualFunc is the number of lines that most functions stay under.
const usualFunc = 30

// markShapes marks how much room for a mistake each line has, whatever the failure.
func (p *project) markShapes() {
	for sec := range p.sections {
		f := sec.file
		length := float64(sec.endLine - sec.line + 1)
		if sec.function {
			sec.clues[excessLength] = math.Log(max(length/usualFunc, 1))
		} else {
			sec.clues[tableLength] = math.Log(length)
		}
		sec.clues[declaration] = truth(!sec.function)
		sec.clues[unusedName] = truth(sec.function && sec.hasUnusedName())
		sec.clues[straight] = truth(sec.function && !sec.decides())
		sec.clues[supportsTests] = truth(isTestKit(f.path))
		forOtherSystem := f.neverRuns && sec.isIdle()
		sec.clues[built] = truth(isBuilt(f.path) || forOtherSystem)
		hasSignatureLine := sec.function && sec.endLine > sec.line
		for n, l := range sec.own {
			f.markSize(n)
			l.clues[copies] = truth(sec.function && onlyStores(f.lines[l.head].statement))
			l.clues[signature] = truth(hasSignatureLine && l.head == sec.line)
		}
	}
}

// outputFolders returns the names of the folders that hold built or borrowed code.
var outputFolders = sync.OnceValue(func() syntax.Words {
	names := syntax.Words("vendor build dist")
	for _, language := range lang.All() {
		names += " " + language.OutputNames
	}
	return names
})

func isBuilt(file string) bool {
	top, _, nested := strings.Cut(file, "/")
	return nested && outputFolders().Has(top)
}

// isTestKit reports whether a file lies in a folder of helpers for tests, which a
// package ships as a part of itself.
func isTestKit(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), syntax.Words("testing testutil testutils testkit").Has)
}

// isMinified reports whether a text has lines too long for anyone to have written.
func isMinified(text string) bool {
	const longestMean = 250
	return len(text) > 8*longestMean && len(text) > longestMean*(strings.Count(text, "\n")+1)
}

// isStub reports whether a function's body does nothing but stand in for one.
func isStub(fn *syntax.Node, language *spec.Language) bool {
	body := fn.Kid(syntax.Body)
	return body.Is(syntax.Block) && !slices.ContainsFunc(body.Kids, func(statement *syntax.Node) bool {
		text := statement.Text()
		refuses := language.Raises.Has(statement.Word()) && strings.Contains(strings.ToLower(text), "implemented")
		isFiller := text == "..." || text == language.Pass
		doesNothing := isFiller || statement.IsBareString()
		return !doesNothing && !refuses
	})
}

func onlyStores(statement *syntax.Node) bool {
	assignment := statement.Kid(syntax.Effect)
	isPlain := assignment.Is(syntax.Assign) && assignment.Word() == "="
	return isPlain && assignment.Kid(syntax.Value).Is(syntax.Name, syntax.Literal)
}

func (sec *section) decides() bool {
	for holder := range sec.file.tokens(sec.line, sec.endLine) {
		if holder.Is(syntax.If, syntax.Loop, syntax.Case, syntax.Conditional) {
			return true
		}
	}
	return false
}

// givesValue reports whether a statement declares a variable, or assigns to one.
func givesValue(statement *syntax.Node) bool {
	return statement.Kid(syntax.None).Is(syntax.Declaration) || statement.Kid(syntax.Effect).Is(syntax.Assign)
}

// isPattern guesses whether a token is a regular expression, which packs as much
// logic as many lines do.
func isPattern(t syntax.Token) bool {
	signs := 0
	for _, sign := range []string{"(?", `\s`, `\d`, `\w`, "[^", "]+", "]*", ".*", ".+", ")?", "|"} {
		signs += strings.Count(t.Text, sign)
	}
	return t.Kind == syntax.String && signs >= 2
}

func (f *file) markSize(n int) {
	const most = 12
	parts := 0
	seen := map[string]bool{}
	for holder, t := range f.tokens(n, n) {
		f.lines[n].clues.raise(holdsPattern, truth(isPattern(t) && !holder.Parent.IsBareString()))
		plain := t.Kind == syntax.Operator && syntax.Words("( ) [ ] { } , . : ; = :=").Has(t.Text)
		isFixedWord := t.Kind == syntax.Keyword || t.Text == f.language.Self
		isSyntax := plain || isFixedWord
		if isSyntax || t.Kind == syntax.String {
			continue
		}
		parts++
		owns := holder.Plays(syntax.Subject) && holder.Parent.Is(syntax.Member)
		assigned := holder.Plays(syntax.Target, syntax.Key) && holder.Parent.Word() == "="
		repeatsNaturally := owns || assigned
		if t.Kind == syntax.Ident && !repeatsNaturally {
			f.lines[n].clues.raise(repeats, truth(seen[t.Text]))
			seen[t.Text] = true
		}
	}
	f.lines[n].clues[size] = math.Log1p(float64(min(parts, most)))
}

// hasUnusedName reports whether a function never reads one of its parameters or variables.
func (sec *section) hasUnusedName() bool {
	count := map[string]int{}
	for _, name := range sec.names() {
		count[name]++
	}
	language := sec.file.language
	for n, t := range sec.file.tokens(sec.line, sec.endLine) {
		declared := n.Is(syntax.Binding) && !n.Parent.Plays(syntax.Receiver)
		assigned := n.Is(syntax.Name) && n.Plays(syntax.Target)
		bound := language.AssignmentBinds && assigned
		isVariable := declared || bound
		if !isVariable || count[t.Text] != 1 {
			continue
		}
		if t.Text[0] != '_' && !language.Receivers.Has(t.Text) {
			return true
		}
	}
	return false
}
