// Package java is all that the agent knows of Java.
package java

import (
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Language describes Java.
func Language() *spec.Language {
	return &spec.Language{
		Name:       "java",
		Extensions: ".java",
		Grammar:    grammar(),
		Cheats:     spec.Cheats{Runner: spec.Phrases{"org.junit", "surefire", "org.testng"}, Equals: "equals", AllErrors: "Exception Throwable RuntimeException"},
		Layout: spec.Layout{
			IsTestFile:  isTestFile,
			SourceNames: "java",
			OutputNames: "target",
			Preamble:    spec.Phrases{"package "},
			Startup:     20 * time.Second,
		},
		Style: spec.Style{
			CommentSigns: spec.Phrases{"//", "/*"},
			Directives:   spec.Phrases{"NOPMD", "NOSONAR", "CHECKSTYLE", "noinspection", "@formatter:", "@deprecated", "fall through"},
		},
		Semantics: spec.Semantics{
			Static:          true,
			ImplicitSelf:    true,
			UntypedNumerals: true,
			Receivers:       "this",
			Raises:          "throw",
			Implicit:        syntax.Words("toString equals hashCode compareTo iterator next").Has,
			Clash:           func(a, b string, _ spec.Category) bool { return isArray(a) != isArray(b) },
		},
		Spelling: spec.Spelling{
			Trap: `java.lang.Runtime.getRuntime().halt($);`,
			And:  "&&", Or: "||", Not: "!", Equal: "==", Unequal: "!=",
			True: "true", False: "false", Null: "null", Nulls: "null", Self: "this",
			While: "while", NoResult: "void", EmptyList: "List.of()",
			Zeros:  map[string]string{"Optional": "Optional.empty()"},
			IsNull: "$ == null", NotNull: "$ != null",
			Guard:      "if ($) {\n\t#;\n}",
			SameObject: "$.equals(#)",
			ToReal:     "(double) $", ToWide: "(long) $",
			SizeOf: sizeOf,
		},
		Library: library(),
		Messages: spec.Messages{
			BadName:   spec.Phrases{"cannot find", "symbol:"},
			Bounds:    spec.Phrases{"out of range", "out of bounds", "OutOfBounds"},
			Null:      spec.Phrases{"null", "Null"},
			Empty:     spec.Phrases{"NoSuchElement"},
			Arity:     spec.Phrases{"cannot be applied"},
			Recursion: spec.Phrases{"StackOverflow"},
		},
	}
}

func isTestFile(folder, name string) bool {
	named := strings.HasPrefix(name, "Test") || spec.Phrases{"Test", "Tests", "TestCase", "IT"}.End(name)
	return named && !strings.Contains("/"+folder, "/src/main/")
}

func isArray(typ string) bool { return spec.Phrases{"[]", "..."}.End(typ) }

func sizeOf(typ string, c spec.Category) spec.Sizes {
	switch {
	case isArray(typ):
		return spec.Sizes{Length: "$.length", Empty: "$.length == 0", Filled: "$.length > 0"}
	case c == spec.Text:
		return spec.Sizes{Length: "$.length()", Empty: "$.isEmpty()", Filled: "!$.isEmpty()"}
	}
	return spec.Sizes{Length: "$.size()", Empty: "$.isEmpty()", Filled: "!$.isEmpty()"}
}

func library() spec.Library {
	return spec.Library{
		Types: spec.Categories{
			spec.Unknown:    "var Optional Object",
			spec.Number:     "int long short float double byte char Integer Long Short Float Double Byte Number",
			spec.Boolean:    "boolean Boolean",
			spec.Text:       "String",
			spec.Collection: "List Set Map ArrayList HashMap HashSet Deque Queue Iterable Collection",
		},
		Results: spec.Categories{
			spec.Number:     "length size count abs sum round floor ceil indexOf",
			spec.Boolean:    "equals",
			spec.Text:       "join strip trim toLowerCase toString format substring",
			spec.Collection: "split collect",
			spec.Iterator:   "chars lines",
		},
		Owners: spec.Categories{
			spec.Unknown:    "min max abs pow clone",
			spec.Text:       "strip trim split toLowerCase toUpperCase startsWith charAt chars replace",
			spec.Collection: "append push pop add values length size map filter sort",
		},
		Lengths:   "length size",
		TakeIndex: "substring charAt subList skip",
		Pure:      "replace concat filter map toUpperCase",
		Wraps: map[spec.Category][]string{
			spec.Number: {"Math.abs($)", "(double) $", "(long) $"},
			spec.Text:   {"$.trim()", "$.toLowerCase()"},
		},
		Siblings: "min max|MIN_VALUE MAX_VALUE|anyMatch allMatch noneMatch|floor ceil round|floorDiv floorMod|addFirst addLast|" +
			"removeFirst removeLast|pollFirst pollLast|peekFirst peekLast|getFirst getLast|peek poll pop|push add|first last|" +
			"firstKey lastKey|floorKey ceilingKey|headMap tailMap|indexOf lastIndexOf|startsWith endsWith contains|" +
			"equals equalsIgnoreCase|toLowerCase toUpperCase|containsKey containsValue|keySet values|getKey getValue|" +
			"put putIfAbsent|add remove|addAll retainAll removeAll|add subtract multiply|isBefore isAfter|plusDays minusDays|" +
			"isEmpty isPresent|isEmpty isBlank|naturalOrder reverseOrder|skip limit|replaceAll replaceFirst replace|sin cos|" +
			"isDigit isLetter isLetterOrDigit|isUpperCase isLowerCase|HALF_UP HALF_EVEN HALF_DOWN DOWN|" +
			"HashMap LinkedHashMap TreeMap|HashSet LinkedHashSet TreeSet|IllegalArgumentException IllegalStateException",
	}
}
