// Package golang is all that the agent knows of Go.
package golang

import (
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Language describes Go.
func Language() *spec.Language {
	return &spec.Language{
		Name:       "go",
		Extensions: ".go",
		Grammar:    grammar(),
		Cheats:     spec.Cheats{Runner: spec.Phrases{"testing.Testing()", `"test.v"`, `"-test.`, `".test"`}, Equals: "Equal Is", Recovers: "recover"},
		Layout: spec.Layout{
			IsTestFile:  func(_, name string) bool { return strings.HasSuffix(strings.ToLower(name), "_test") },
			NeverRuns:   isForAnotherSystem,
			SourceNames: "pkg internal",
			Preamble:    spec.Phrases{"package "},
			Startup:     5 * time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"//", "/*"},
			Directives:   spec.Phrases{"//go:", "//export ", "//line ", "//lint:", "nolint", "#nosec", "+build", "#cgo", "#include", "Output:"},
		},
		Semantics: spec.Semantics{
			Static:          true,
			UntypedNumerals: true,
			Raises:          "panic",
			Implicit:        syntax.Words("String Error").Has,
			Assignable:      func(modifier string) bool { return modifier != "const" },
			NewCheck:        newCheck,
		},
		Spelling: spec.Spelling{
			Trap: `go panic("trap"); <-make(chan bool);`,
			And:  "&&", Or: "||", Not: "!", Equal: "==", Unequal: "!=",
			True: "true", False: "false", Null: "nil", Nulls: "nil",
			While:        "for",
			TightIndexes: true,
			IsNull:       "$ == nil", NotNull: "$ != nil",
			Guard: "if $ {\n\t#\n}",
			Size:  spec.Sizes{Length: "len($)", Empty: "len($) == 0", Filled: "len($) > 0"},
		},
		Library: library(),
		Naming:  naming(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"undefined:", " undefined (", "no field", "not used"},
			Bounds:    spec.Phrases{"out of range"},
			Null:      spec.Phrases{"nil pointer"},
			Recursion: spec.Phrases{"stack overflow"},
			Complaint: spec.Phrases{"_test.go:"},
		},
	}
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Unknown:    "any interface",
			spec.Number:     "int uint float byte rune",
			spec.Boolean:    "bool",
			spec.Text:       "string",
			spec.Collection: "map",
		},
		Results: spec.Categories{
			spec.Number:     "len int float64 Index",
			spec.Text:       "string",
			spec.Collection: "make",
		},
		Lengths:    "len",
		TakeLists:  "len",
		TakeIndex:  "make",
		FixedOrder: "append make",
		Wraps: map[spec.Category][]string{
			spec.Number:     {"float64($)", "math.Abs($)", "math.Round($)"},
			spec.Text:       {"strings.TrimSpace($)", "strings.ToLower($)", "$[1:]", "[]rune($)"},
			spec.Collection: {"$[1:]", "slices.Clone($)", "$[:len($)-1]"},
		},
		Siblings: "min max|Min Max|len cap|Floor Ceil Round Trunc|HasPrefix HasSuffix Contains|TrimPrefix TrimSuffix|" +
			"TrimLeft TrimRight Trim|TrimLeft TrimPrefix|TrimRight TrimSuffix|CutPrefix CutSuffix|ToLower ToUpper|Index LastIndex|" +
			"IndexByte LastIndexByte|Contains ContainsAny|Split SplitAfter|IsUpper IsLower|IsLetter IsDigit IsSpace|Before After Equal|" +
			"Front Back|PushFront PushBack|Next Prev|Lock Unlock|RLock RUnlock|Add Sub|Sin Cos|Keys Values|Slice SliceStable|" +
			"BigEndian LittleEndian|MaxInt MinInt|Second Minute Hour Millisecond|LeadingZeros TrailingZeros",
	}
}
