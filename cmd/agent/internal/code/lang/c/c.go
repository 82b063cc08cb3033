// Package c is all that the agent knows of C and C++. They share one grammar, as a
// header may be in either. No macro is expanded.
package c

import (
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/internal/pathkind"
)

// Language describes C and C++. It spells an edit in a way that both accept.
func Language() *spec.Language {
	return &spec.Language{
		Name:       "c",
		Extensions: ".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp",
		Grammar:    grammar(),
		Layout: spec.Layout{
			IsTestFile:  func(folder, name string) bool { return pathkind.IsTest(folder + name + ".c") },
			SourceNames: "src include",
			OutputNames: "CMakeFiles _deps third_party",
			Startup:     20 * time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"//", "/*"},
			Directives:   spec.Phrases{"NOLINT", "clang-format", "cppcheck-", "IWYU", "LCOV_", "FALLTHR", "fallthrough", "fall through", "falls through"},
		},
		Semantics: spec.Semantics{
			Static:           true,
			DefinedBeforeUse: true,
			ImplicitSelf:     true,
			UntypedNumerals:  true,
			IndexType:        "size_t",
			Receivers:        "this",
			Raises:           "throw abort",
			Implicit:         syntax.Words("operator begin end").Has,
			Clash:            func(a, b string, _ spec.Category) bool { return strings.Count(a, "*") != strings.Count(b, "*") },
		},
		Spelling: spec.Spelling{
			Trap: `__builtin_trap();`,
			And:  "&&", Or: "||", Not: "!", Equal: "==", Unequal: "!=",
			True: "true", False: "false", Null: "NULL", Nulls: "NULL nullptr", Self: "this",
			While: "while", NoResult: "void", EmptyList: "{}",
			IsNull: "$ == NULL", NotNull: "$ != NULL",
			Guard:  "if ($) {\n\t#;\n}",
			ToReal: "(double)$", ToWide: "(long long)$",
			SizeOf: sizeOf,
		},
		Library: library(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"undeclared", "was not declared", "no member named", "undefined reference", "implicit declaration"},
			Bounds:    spec.Phrases{"out_of_range", "out of bounds", "buffer-overflow", "stack smashing"},
			Null:      spec.Phrases{"SegFault", "SEGV", "NULL", "null"},
			Arity:     spec.Phrases{"too few arguments", "too many arguments", "no matching function"},
			Recursion: spec.Phrases{"stack-overflow"},
		},
	}
}

func sizeOf(typ string, _ spec.Category) spec.Sizes {
	if strings.Contains(typ, "char") && strings.Contains(typ, "*") {
		return spec.Sizes{Length: "strlen($)", Empty: "$[0] == 0", Filled: "$[0] != 0"}
	}
	return spec.Sizes{Length: "$.size()", Empty: "$.empty()", Filled: "!$.empty()"}
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Unknown: "auto void optional",
			spec.Number: "int long short float double char unsigned signed size_t ssize_t ptrdiff_t " +
				"int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t",
			spec.Boolean:    "bool _Bool",
			spec.Text:       "string string_view",
			spec.Collection: "vector array list deque map set unordered_map unordered_set span queue stack",
		},
		Results: spec.Categories{
			spec.Number:  "strlen strcmp strncmp memcmp abs fabs floor ceil round atoi size length count",
			spec.Boolean: "empty contains",
			spec.Text:    "substr to_string",
		},
		Owners: spec.Categories{
			spec.Text:       "substr c_str",
			spec.Collection: "push_back pop_back emplace_back",
		},
		Lengths:    "strlen size length",
		Fields:     "first second",
		TakeIndex:  "at substr",
		FixedOrder: "printf fprintf snprintf",
		Variadic:   "printf fprintf sprintf snprintf",
		Pure:       "strlen strcmp abs fabs substr",
		Wraps:      map[spec.Category][]string{spec.Number: {"abs($)", "(double)$", "(long long)$"}},
		Siblings: "min max|fmin fmax|MIN MAX|INT_MIN INT_MAX|LONG_MIN LONG_MAX|floor ceil round trunc|abs fabs labs|sin cos|" +
			"strchr strrchr|strcmp strcasecmp|strncmp strncasecmp|strcpy strcat|memcpy memmove|strspn strcspn|toupper tolower|" +
			"isdigit isalpha isalnum isxdigit isspace|isupper islower|htons ntohs htonl ntohl|begin end|front back|first second|" +
			"push_back push_front|pop_back pop_front|find rfind|find_first_of find_last_of|lower_bound upper_bound|" +
			"min_element max_element|all_of any_of none_of|sort stable_sort|less greater|size capacity|resize reserve|" +
			"invalid_argument out_of_range runtime_error",
	}
}
