// Package effects finds what else a patch changes: calls that no test makes, and on which the
// old and the new code differ.
//
// It prepares one run of a few tests. There, each changed function hands its real arguments
// to a helper of the toolchain's, which varies them and calls both versions. It starts
// nothing itself, and what it finds has no say in whether the tests pass.
package effects

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

const (
	maxFunctions = 12
	maxConstants = 8 // of each kind
)

// A Source is one file's clean text in the two versions.
type Source struct{ Path, Old, New string }

// A Plan is what a run needs in order to compare.
type Plan struct {
	// Probed are the texts that the run has in place of the new ones, by path.
	Probed map[string]string

	old       map[string]string
	functions []function
	mends     bool
	isPartial bool // some change is in none of the functions
}

// A function is what a helper is told of one.
type function struct {
	Path       string   `json:"path"`
	Name       string   `json:"name"`
	Parameters []string `json:"parameters"`
	Names      []string `json:"names"`     // all that either version has
	Constants  []any    `json:"constants"` // the numbers and strings of both, those that differ first
}

// NewPlan returns nil if no function can be compared. mends says that a test passes only with the new version.
func NewPlan(sources []Source, mends bool) *Plan {
	p := &Plan{mends: mends, Probed: map[string]string{}, old: map[string]string{}}
	for _, s := range sources {
		if !p.add(s) {
			p.isPartial = true
		}
	}
	if p.functions == nil {
		return nil
	}
	return p
}

func (p *Plan) add(s Source) (ok bool) {
	language := lang.Of(s.Path)
	if language == nil || language.Probe == nil {
		return false
	}
	v := lang.Changed(s.Path, s.Old, s.New)
	if v.Funcs == nil || len(p.functions)+len(v.Funcs) > maxFunctions {
		return s.Old == "" // a new file has no old code
	}
	insertions := language.Probe(v, len(p.functions))
	if insertions == nil {
		return false
	}
	slices.SortStableFunc(insertions, func(a, b spec.Insertion) int { return cmp.Compare(a.Start, b.Start) })
	text := s.New
	for _, in := range slices.Backward(insertions) {
		text = text[:in.Start] + in.Text + text[in.End:]
	}
	p.Probed[s.Path], p.old[s.Path] = text, s.Old
	for _, fn := range v.Funcs {
		p.functions = append(p.functions, describe(v, fn))
	}
	return true
}

func describe(v spec.Versions, fn spec.FuncVersions) function {
	d := function{Path: v.New.Path, Name: fn.New.Name, Parameters: []string{}, Constants: []any{}}
	if d.Name == "exports" { // its callers name it after its file
		d.Name = strings.TrimSuffix(d.Path[strings.LastIndexByte(d.Path, '/')+1:], ".js")
	}
	for _, parameter := range fn.New.Node.KidsIn(syntax.Parameter) {
		d.Parameters = append(d.Parameters, parameter.Kid(syntax.Target).Word())
	}
	old, now := tokensOf(v.Old, fn.Old.Node), tokensOf(v.New, fn.New.Node)
	for _, variable := range v.Variables {
		old, now = append(old, tokensOf(v.Old, variable.Old)...), append(now, tokensOf(v.New, variable.New)...)
	}
	all := slices.Concat(onChangedLines(now, old), onChangedLines(old, now), now, old)
	var numbers, texts []any
	for _, t := range all {
		switch value, isNumber := constantOf(t); {
		case t.Kind == syntax.Ident, t.Kind == syntax.Keyword:
			d.Names = append(d.Names, t.Text)
		case isNumber:
			numbers = with(numbers, value)
		case value != nil:
			texts = with(texts, value)
		}
		for _, word := range alternativesIn(t) {
			texts = with(texts, word)
		}
	}
	d.Names = slices.Compact(slices.Sorted(slices.Values(d.Names)))
	d.Constants = append(d.Constants, slices.Concat(numbers, texts)...)
	return d
}

func with(constants []any, value any) []any {
	if len(constants) == maxConstants || slices.Contains(constants, value) {
		return constants
	}
	return append(constants, value)
}

func tokensOf(f *syntax.File, n *syntax.Node) (tokens []syntax.Token) {
	for i := n.Lo; i < n.Hi; i++ {
		tokens = append(tokens, f.At(i))
	}
	return tokens
}

// onChangedLines returns the tokens of those lines that the other version lacks.
func onChangedLines(own, other []syntax.Token) []syntax.Token {
	lines := func(tokens []syntax.Token) map[int]string {
		byNumber := map[int]string{}
		for _, t := range tokens {
			byNumber[t.Line] += t.Text
		}
		return byNumber
	}
	kept := map[string]bool{}
	for _, line := range lines(other) {
		kept[line] = true
	}
	ownLines := lines(own)
	return slices.DeleteFunc(slices.Clone(own), func(t syntax.Token) bool { return kept[ownLines[t.Line]] })
}

// constantOf returns a token's value if it may be a bound or a keyword of the input, and else nil.
func constantOf(t syntax.Token) (value any, isNumber bool) {
	const longest, largest = 16, 1e9
	if n, err := strconv.ParseFloat(strings.ReplaceAll(t.Text, "_", ""), 64); t.Kind == syntax.Number && err == nil && n <= largest {
		return n, true
	}
	if text, _ := syntax.Unquote(t.Text, false); t.Kind == syntax.String && text != "" && len(text) <= longest {
		return text, false
	}
	return nil, false
}

// alternatives matches whole words that a regular expression offers in place of each other.
var alternatives = regexp.MustCompile(`\b[A-Za-z]{2,16}(\|[A-Za-z]{2,16})+\b`)

// alternativesIn returns the words that a pattern tests an input for.
func alternativesIn(t syntax.Token) []string {
	if t.Kind != syntax.String {
		return nil
	}
	return strings.FieldsFunc(alternatives.FindString(t.Text), func(r rune) bool { return r == '|' })
}

// ForHelper returns the plan as a run's helper reads it. The calls may take so long, and come first from the mended tests.
func (p *Plan) ForHelper(limit time.Duration, mended []string) []byte {
	data, _ := json.Marshal(map[string]any{"seconds": limit.Seconds(), "old": p.old, "functions": p.functions, "mended": append([]string{}, mended...)}) // it has only strings and finite numbers
	return data
}
