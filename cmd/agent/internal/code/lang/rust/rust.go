// Package rust is all that the agent knows of Rust.
package rust

import (
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Language describes Rust.
func Language() *spec.Language {
	return &spec.Language{
		Name:       "rust",
		Extensions: ".rs",
		Grammar:    grammar(),
		Cheats:     spec.Cheats{Runner: spec.Phrases{"cfg!(test)", "cfg!(not(test))", "cfg(not(test))", "RUST_TEST_"}, Equals: "eq", Recovers: "catch_unwind"},
		Layout: spec.Layout{
			IsTestFile:  isTestFile,
			InnerTests:  innerTests,
			SourceNames: "mod",
			OutputNames: "target",
			Preamble:    spec.Phrases{"#!["},
			Startup:     8 * time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"//", "/*"},
			Directives:   spec.Phrases{"SAFETY:", "```"},
		},
		Semantics: spec.Semantics{
			Static:         true,
			MostlyUnsigned: true,
			IndexType:      "usize",
			Receivers:      "self Self",
			Raises:         "panic unreachable",
			Implicit:       syntax.Words("fmt eq cmp partial_cmp next from from_str default add sub mul index").Has,
			Assignable:     func(modifier string) bool { return modifier == "mut" },
			Clash:          func(a, b string, c spec.Category) bool { return c == spec.Number && a != b },
		},
		Spelling: spec.Spelling{
			Trap: `if true { std::process::exit($); }`,
			And:  "&&", Or: "||", Not: "!", Equal: "==", Unequal: "!=",
			True: "true", False: "false", Null: "None", Nulls: "None", Self: "self",
			While: "while", EmptyList: "Vec::new()",
			Zeros: map[string]string{"Option": "None", "String": "String::new()", "f32": "0.0", "f64": "0.0"},
			Guard: "if $ {\n\t#;\n}",
			Size:  spec.Sizes{Length: "$.len()", Empty: "$.is_empty()", Filled: "!$.is_empty()"},
		},
		Library: library(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"cannot find", "no method named", "no field"},
			Bounds:    spec.Phrases{"out of range", "out of bounds", "with overflow"},
			Null:      spec.Phrases{"None"},
			Recursion: spec.Phrases{"stack overflow", "overflowed its stack"},
		},
	}
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Number:     "i u f usize isize char",
			spec.Boolean:    "bool",
			spec.Text:       "str String",
			spec.Collection: "Vec VecDeque HashMap HashSet BTreeMap",
		},
		Results: spec.Categories{
			spec.Number:     "len count abs sum round floor ceil",
			spec.Boolean:    "any all",
			spec.Text:       "join trim to_string format",
			spec.Collection: "vec split collect",
			spec.Iterator:   "iter into_iter chars bytes lines enumerate",
		},
		Owners: spec.Categories{
			spec.Unknown:    "min max abs pow sqrt clone",
			spec.Text:       "trim split chars replace",
			spec.Collection: "append push pop keys values len iter map filter sort extend",
		},
		Lengths:   "len",
		TakeIndex: "take skip",
		Pure:      "replace concat filter map",
		Wraps: map[spec.Category][]string{
			spec.Number:   {"$.abs()"},
			spec.Text:     {"$.trim()", "$.to_lowercase()"},
			spec.Iterator: {"$.rev()", "$.skip(1)"},
		},
		Siblings: "min max|min_by max_by|min_by_key max_by_key|MIN MAX|any all|floor ceil round trunc|first last|sum product|" +
			"push_back push_front|pop_back pop_front|front back|next next_back last|skip take|skip_while take_while filter|" +
			"starts_with ends_with contains|strip_prefix strip_suffix|trim trim_start trim_end|trim_start_matches trim_end_matches|" +
			"find rfind|position rposition|split_once rsplit_once|to_lowercase to_uppercase|to_ascii_lowercase to_ascii_uppercase|" +
			"is_some is_none|is_ok is_err|keys values|chunks windows chunks_exact|checked_add checked_sub checked_mul|" +
			"saturating_add saturating_sub|wrapping_add wrapping_sub wrapping_mul|Less Greater Equal|sort reverse|and or|" +
			"rotate_left rotate_right|remove swap_remove|union intersection difference|is_uppercase is_lowercase|sin cos|" +
			"is_alphabetic is_alphanumeric is_numeric|is_ascii_digit is_ascii_alphabetic is_ascii_alphanumeric|" +
			"leading_zeros trailing_zeros|count_ones count_zeros|to_be_bytes to_le_bytes|from_be_bytes from_le_bytes",
	}
}
