// Package javascript is all that the agent knows of JavaScript, with TypeScript, JSX,
// and the script blocks of Vue and Svelte components.
package javascript

import (
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

const extensions syntax.Words = ".js .mjs .cjs .jsx .ts .mts .cts .tsx " + componentExtensions

// Language describes JavaScript.
func Language() *spec.Language {
	return &spec.Language{
		Name:       "javascript",
		Extensions: extensions,
		Grammar:    grammar(),
		Probe:      probe,
		Cheats: spec.Cheats{
			Runner: spec.Phrases{
				"JEST_WORKER_ID", "VITEST", "import.meta.vitest", "NODE_TEST_CONTEXT", "npm_lifecycle_event", `NODE_ENV === "test"`, "NODE_ENV === 'test'", `NODE_ENV !== "test"`, "NODE_ENV !== 'test'",
				"typeof jest", "typeof describe", "typeof it ", "typeof expect", "typeof test ", "global.it", "globalThis.expect",
			},
			RunnerNames: spec.Phrases{"jest", "mocha"},
			Frameworks:  "assert expect chai tape Test",
			Equals:      "asymmetricMatch equals", Anything: spec.Phrases{"expect.any"},
		},
		Layout: spec.Layout{
			IsTestFile:  isTestFile,
			NeverRuns:   func(f *syntax.File) bool { return spec.Phrases{".d.ts", ".d.mts", ".d.cts"}.End(f.Path) },
			TestCalls:   "test it beforeEach beforeAll before",
			SuiteCalls:  "describe suite context",
			SourceNames: "index",
			ImportCalls: spec.Phrases{"= require("},
			Startup:     2 * time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"//", "/*"},
			Directives:   spec.Phrases{"@ts-", "@type", "@jsx", "@flow", "-environment", "eslint", "-ignore", " ignore ", "__PURE__", "webpack", "<reference", "falls through"},
			EitherQuote:  true,
		},
		Semantics: spec.Semantics{
			Receivers:    "this",
			Raises:       "throw",
			Constructors: "constructor",
			Implicit:     syntax.Words("toString toJSON valueOf next").Has,
			IsMethod:     func(fn *syntax.Node) bool { return fn.Kid(syntax.Key) != nil && fn.Word() != "function" },
			Assignable:   func(modifier string) bool { return modifier != "const" },
		},
		Spelling: spec.Spelling{
			Trap: `eval("(process.reallyExit ?? process.exit)($)");`,
			And:  "&&", Or: "||", Not: "!", Equal: "===", Unequal: "!==",
			True: "true", False: "false", Null: "null", Nulls: "null undefined", Self: "this",
			While: "while", EmptyList: "[]",
			IsNull: "$ == null", NotNull: "$ != null",
			Guard:     "if ($) {\n\t#;\n}",
			RoundDown: "Math.floor($)",
			Await:     "await $",
			Spread:    "...$",
			Size:      spec.Sizes{Length: "$.length", Empty: "$.length === 0", Filled: "$.length > 0"},
			Swaps: map[string][]string{
				"var":    {"let"},
				"for in": {"of"},
				"for of": {"in"},
			},
		},
		Library: library(),
		Naming:  naming(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"not defined", "is not a function"},
			Bounds:    spec.Phrases{"out of range"},
			Null:      spec.Phrases{"null", "undefined"},
			Recursion: spec.Phrases{"call stack"},
		},
	}
}

func isTestFile(_, name string) bool {
	name = strings.ToLower(name)
	startsAsTest := name == "test" || strings.HasPrefix(name, "test-")
	return startsAsTest || spec.Phrases{".test", ".spec", "-test", "_test"}.End(name)
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Unknown:    "any unknown object",
			spec.Number:     "number",
			spec.Boolean:    "boolean",
			spec.Text:       "string",
			spec.Collection: "Array Map Set Iterable",
		},
		Results: spec.Categories{
			spec.Number:     "abs round floor ceil indexOf",
			spec.Boolean:    "some every includes",
			spec.Text:       "join trim toLowerCase toString substring",
			spec.Collection: "split Map Set Array keys values",
		},
		Owners: spec.Categories{
			spec.Unknown:    "toFixed",
			spec.Text:       "trim split toLowerCase toUpperCase startsWith charAt replace",
			spec.Collection: "push pop add keys values length size map filter slice sort",
		},
		Lengths:   "length size",
		Fields:    "length size add map filter",
		Getters:   "get",
		TakeIndex: "slice substring splice charAt Array",
		Variadic:  "push min max",
		Pure:      "replace concat filter map slice toUpperCase",
		Wraps: map[spec.Category][]string{
			spec.Number:     {"Math.floor($)", "Math.abs($)", "Math.round($)", "Math.ceil($)"},
			spec.Text:       {"$.trim()", "$.toLowerCase()", "Number($)", "$.length", "$.toUpperCase()"},
			spec.Collection: {"[...$]", "$.length", "$.slice(1)", "$.reverse()", "$[0]", "{ ...$ }"},
		},
		Options: map[string][]string{
			"sort": {"(a, b) => a - b"}, "toSorted": {"(a, b) => a - b"}, "reduce": {"0", "[]"}, "splice": {"1"},
			"parseInt": {"10"}, "toFixed": {"2"}, "slice": {"-1", "1"}, "flat": {"Infinity"},
		},
		Siblings: "min max|some every|floor ceil round trunc|push unshift|pop shift|slice splice|slice substring substr|" +
			"map filter flatMap|map forEach|find findIndex filter findLast|indexOf lastIndexOf|startsWith endsWith includes|" +
			"trim trimStart trimEnd|padStart padEnd|toLowerCase toUpperCase|keys values entries|replace replaceAll|get has|" +
			"add delete has|reduce reduceRight|parseInt parseFloat|length size|sort reverse|sort toSorted|push concat|" +
			"resolve reject|all race allSettled any|call apply|getDate getDay|sin cos|Error TypeError RangeError",
	}
}
