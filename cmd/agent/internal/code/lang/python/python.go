// Package python is all that the agent knows of Python.
package python

import (
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Language describes Python.
func Language() *spec.Language {
	const receivers syntax.Words = "self cls"
	return &spec.Language{
		Name:       "python",
		Extensions: ".py .pyi .pyw",
		Grammar:    grammar(),
		Probe:      probe,
		Cheats: spec.Cheats{
			Runner:     spec.Phrases{"PYTEST_"},
			Frameworks: "unittest pytest _pytest TestCase doctest builtins",
			Equals:     "__eq__ __contains__", Anything: spec.Phrases{"mock.ANY", "import ANY"},
			AllErrors: "Exception BaseException", Recovers: "suppress",
		},
		Layout: spec.Layout{
			IsTestFile:  isTestFile,
			InnerTests:  doctests,
			SourceNames: "__init__",
			Preamble:    spec.Phrases{"from __future__"},
			Startup:     time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"#"},
			Directives:   spec.Phrases{"type:", "noqa", "nosec", "pragma", "pylint:", "pyright:", "mypy:", "ruff:", "fmt:", "isort:", "coding:", "coding=", "#!"},
			Docstrings:   true,
			EitherQuote:  true,
		},
		Semantics: spec.Semantics{
			AssignmentBinds:   true,
			KeywordArguments:  true,
			ChainsComparisons: true,
			AddsLists:         true,
			NegativeIndexes:   true,
			Receivers:         receivers,
			Raises:            "raise",
			Constructors:      "__init__ __new__ __post_init__",
			Implicit:          func(method string) bool { return strings.HasPrefix(method, "__") },
			IsMethod:          func(fn *syntax.Node) bool { return receivers.Has(fn.Kid(syntax.Parameter).Word()) },
		},
		Spelling: spec.Spelling{
			Trap: `__import__("os")._exit($)`,
			And:  "and", Or: "or", Not: "not ", Equal: "==", Unequal: "!=",
			True: "True", False: "False", Null: "None", Nulls: "None", Self: "self",
			While: "while", ElseIf: "elif", Pass: "pass",
			EmptyList: "[]", Zeros: map[string]string{"float": "0.0", "Optional": "None"},
			IsNull: "$ is None", NotNull: "$ is not None",
			Guard:  "if $:\n\t#",
			Lookup: "$.get(#)",
			Await:  "await $",
			Spread: "*$", SpreadKeywords: "**$",
			Slices: []string{"$[#:]", "$[:#]"},
			Size:   spec.Sizes{Length: "len($)", Empty: "not $", Filled: "$"},
			Swaps: map[string][]string{
				"in":     {"not in"},
				"not in": {"in"},
				"is":     {"is not", "=="},
				"is not": {"is", "!="},
				"and":    {"or"},
				"or":     {"and"},
				"elif":   {"if"},
				"yield":  {"yield from"},

				"yield from": {"yield"},
			},
		},
		Library: library(),
		Naming:  naming(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"not defined", "has no attribute", "cannot access local", "before assignment", "Did you mean", "is not callable"},
			Bounds:    spec.Phrases{"IndexError", "out of range"},
			Null:      spec.Phrases{"None"},
			Empty:     spec.Phrases{"ZeroDivision", "StopIteration"},
			Recursion: spec.Phrases{"Recursion"},
		},
	}
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Unknown:    "Any Optional Union object",
			spec.Number:     "int float Number",
			spec.Boolean:    "bool",
			spec.Text:       "str bytes",
			spec.Collection: "list dict set tuple deque List Dict Set Tuple Deque Queue Sequence Iterable Collection",
		},
		Results: spec.Categories{
			spec.Number:     "len count abs int float sum round floor ceil ord index",
			spec.Boolean:    "bool any all isinstance",
			spec.Text:       "str join strip lower upper format",
			spec.Collection: "list dict set sorted split deque Counter defaultdict range items keys values",
			spec.Iterator:   "iter enumerate",
		},
		Owners: spec.Categories{
			spec.Text:       "strip split lower upper startswith endswith replace",
			spec.Collection: "append pop add items keys values sort extend copy",
		},
		Lengths:    "len",
		Fields:     "count index",
		Getters:    "property cached_property",
		Counters:   "range",
		Enumerates: "enumerate",
		TakeLists:  "len enumerate sorted sum",
		TakeIndex:  "range",
		FixedOrder: "range isinstance getattr",
		Pure:       "replace filter map",
		Wraps: map[spec.Category][]string{
			spec.Number: {"abs($)", "int($)", "$ ** 2", "str($)", "round($)", "float($)"},
			spec.Text:   {"$.strip()", "$.lower()", "int($)", "len($)", "$.upper()", "$[1:]", "$[::-1]"},
			spec.Collection: {
				"list($)", "sorted($)", "$[1:]", "len($)", "$.copy()", "$[:-1]", "$[::-1]",
				"$.items()", "$.values()", "set($)", "$[0]", "sum($)", "enumerate($)", "[$]",
			},
		},
		Options: map[string][]string{
			"sorted": {"reverse=True", "key=len"}, "sort": {"reverse=True", "key=len"}, "max": {"default=0", "key=len"},
			"min": {"default=0", "key=len"}, "get": {"0", "[]"}, "pop": {"0", "None"}, "enumerate": {"1"},
			"split": {"1"}, "rsplit": {"1"}, "replace": {"1"}, "round": {"2", "1"}, "range": {"-1", "2"}, "next": {"None"},
		},
		Siblings: "min max|any all|sum len max|append extend|pop popleft|append appendleft|add update|add remove discard|" +
			"strip lstrip rstrip|lower upper title capitalize|startswith endswith|find rfind|index rindex|index find rfind count|split rsplit|" +
			"partition rpartition|ljust rjust center|removeprefix removesuffix|keys values items|get pop setdefault|floor ceil|" +
			"int float round|int str|str repr|sorted reversed list|list set tuple|sort reverse|copy deepcopy|match search fullmatch|" +
			"union intersection difference|issubset issuperset|bisect_left bisect_right|heappush heappushpop|nlargest nsmallest|" +
			"isdigit isalpha isalnum isspace|isupper islower|encode decode|ord chr|sin cos|map filter|permutations combinations|" +
			"isinstance issubclass|getattr hasattr|read readline readlines|ValueError TypeError KeyError IndexError",
	}
}
