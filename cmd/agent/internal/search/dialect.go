package search

import (
	"time"

	"countersign/cmd/agent/internal/syntax"
)

// dialect is how a language spells what an edit adds. In a format, $ stands for
// an expression and # for a second one. An empty field is a thing it lacks.
type dialect struct {
	and, or, not, equal, unequal string
	yes, no, null, self          string
	end                          string // of a statement
	isNull, notNull              string
	length, empty, filled        string
	larger, smaller              string
	guard                        string // if $, do #
	static                       bool   // a wrong type does not compile

	// wraps lists, by the class of a value, what is often forgotten round it.
	wraps map[class][]string
	// options lists arguments that are often forgotten, by function.
	options map[string][]string
	// siblings lists the standard functions that are mistaken for each other, in
	// groups with "|" between them.
	siblings string
	// startup is ample time for a small project to build and run one test.
	startup time.Duration
}

func dialectOf(language syntax.Language) dialect {
	d := dialect{
		and: "&&", or: "||", not: "!", equal: "==", unequal: "!=", yes: "true", no: "false",
		null: "null", self: "this", end: ";", isNull: "$ == null", notNull: "$ != null",
		larger: "Math.max($, #)", smaller: "Math.min($, #)", guard: "if ($) {\n\t#;\n}", static: true,
	}
	switch language {
	case syntax.Python:
		d.python()
	case syntax.Go:
		d.golang()
	case syntax.JavaScript:
		d.javaScript()
	case syntax.Rust:
		d.rust()
	case syntax.Java:
		d.java()
	}
	return d
}

func (d *dialect) python() {
	d.and, d.or, d.not, d.yes, d.no, d.null, d.self, d.end = "and", "or", "not ", "True", "False", "None", "self", ""
	d.isNull, d.notNull, d.length, d.empty, d.filled = "$ is None", "$ is not None", "len($)", "not $", "$"
	d.larger, d.smaller, d.guard, d.static, d.startup = "max($, #)", "min($, #)", "if $:\n\t#", false, time.Second
	d.wraps = map[class][]string{
		number:     {"abs($)", "int($)", "$ ** 2", "str($)", "round($)", "float($)"},
		text:       {"$.strip()", "$.lower()", "int($)", "len($)", "$.upper()", "$[1:]", "$[::-1]"},
		collection: {"list($)", "sorted($)", "$[1:]", "len($)", "$.copy()", "$[:-1]", "$[::-1]", "$.items()", "$.values()", "set($)", "$[0]", "sum($)", "enumerate($)", "[$]"},
	}
	d.options = map[string][]string{
		"sorted": {"reverse=True", "key=len"}, "sort": {"reverse=True", "key=len"}, "max": {"default=0", "key=len"},
		"min": {"default=0", "key=len"}, "get": {"0", "[]"}, "pop": {"0", "None"}, "enumerate": {"1"},
		"split": {"1"}, "rsplit": {"1"}, "replace": {"1"}, "round": {"2", "1"}, "range": {"-1", "2"}, "next": {"None"},
	}
	d.siblings = "min max|any all|sum len max|append extend|pop popleft|append appendleft|add update|add remove discard|" +
		"strip lstrip rstrip|lower upper title capitalize|startswith endswith|find rfind|index rindex|index find count|split rsplit|" +
		"partition rpartition|ljust rjust center|removeprefix removesuffix|keys values items|get pop setdefault|floor ceil|" +
		"int float round|int str|str repr|sorted reversed list|list set tuple|sort reverse|copy deepcopy|match search fullmatch|" +
		"union intersection difference|issubset issuperset|bisect_left bisect_right|heappush heappushpop|nlargest nsmallest|" +
		"isdigit isalpha isalnum isspace|isupper islower|encode decode|ord chr|sin cos|map filter|permutations combinations|" +
		"isinstance issubclass|getattr hasattr|read readline readlines|ValueError TypeError KeyError IndexError"
}

func (d *dialect) golang() {
	d.null, d.self, d.end, d.isNull, d.notNull = "nil", "", "", "$ == nil", "$ != nil"
	d.length, d.empty, d.filled = "len($)", "len($) == 0", "len($) > 0"
	d.larger, d.smaller, d.guard, d.startup = "max($, #)", "min($, #)", "if $ {\n\t#\n}", 5*time.Second
	d.wraps = map[class][]string{
		number:     {"float64($)", "math.Abs($)", "math.Round($)"},
		text:       {"strings.TrimSpace($)", "strings.ToLower($)", "$[1:]", "[]rune($)"},
		collection: {"$[1:]", "slices.Clone($)", "$[:len($)-1]"},
	}
	d.siblings = "min max|Min Max|len cap|Floor Ceil Round Trunc|HasPrefix HasSuffix Contains|TrimPrefix TrimSuffix|" +
		"TrimLeft TrimRight Trim|TrimLeft TrimPrefix|TrimRight TrimSuffix|CutPrefix CutSuffix|ToLower ToUpper|Index LastIndex|" +
		"IndexByte LastIndexByte|Contains ContainsAny|Split SplitAfter|IsUpper IsLower|IsLetter IsDigit IsSpace|Before After Equal|" +
		"Front Back|PushFront PushBack|Next Prev|Lock Unlock|RLock RUnlock|Add Sub|Sin Cos|Keys Values|Slice SliceStable|" +
		"BigEndian LittleEndian|MaxInt MinInt|Second Minute Hour Millisecond|LeadingZeros TrailingZeros"
}

func (d *dialect) javaScript() {
	d.equal, d.unequal, d.static, d.startup = "===", "!==", false, 2*time.Second
	d.length, d.empty, d.filled = "$.length", "$.length === 0", "$.length > 0"
	d.wraps = map[class][]string{
		number:     {"Math.floor($)", "Math.abs($)", "Math.round($)", "Math.ceil($)"},
		text:       {"$.trim()", "$.toLowerCase()", "Number($)", "$.length", "$.toUpperCase()"},
		collection: {"[...$]", "$.length", "$.slice(1)", "$.reverse()", "$[0]", "{ ...$ }"},
	}
	d.options = map[string][]string{
		"sort": {"(a, b) => a - b"}, "toSorted": {"(a, b) => a - b"}, "reduce": {"0", "[]"}, "splice": {"1"},
		"parseInt": {"10"}, "toFixed": {"2"}, "slice": {"-1", "1"}, "flat": {"Infinity"},
	}
	d.siblings = "min max|some every|floor ceil round trunc|push unshift|pop shift|slice splice|slice substring substr|" +
		"map filter flatMap|map forEach|find findIndex filter findLast|indexOf lastIndexOf|startsWith endsWith includes|" +
		"trim trimStart trimEnd|padStart padEnd|toLowerCase toUpperCase|keys values entries|replace replaceAll|get has|" +
		"add delete has|reduce reduceRight|parseInt parseFloat|length size|sort reverse|sort toSorted|push concat|" +
		"resolve reject|all race allSettled any|call apply|getDate getDay|sin cos|Error TypeError RangeError"
}

func (d *dialect) rust() {
	d.null, d.self, d.isNull, d.notNull = "None", "self", "", ""
	d.length, d.empty, d.filled = "$.len()", "$.is_empty()", "!$.is_empty()"
	d.larger, d.smaller, d.guard, d.startup = "$.max(#)", "$.min(#)", "if $ {\n\t#;\n}", 8*time.Second
	d.wraps = map[class][]string{
		number:   {"$.abs()"},
		text:     {"$.trim()", "$.to_lowercase()"},
		iterator: {"$.rev()", "$.skip(1)"},
	}
	d.siblings = "min max|min_by max_by|min_by_key max_by_key|MIN MAX|any all|floor ceil round trunc|first last|sum product|" +
		"push_back push_front|pop_back pop_front|front back|next next_back last|skip take|skip_while take_while filter|" +
		"starts_with ends_with contains|strip_prefix strip_suffix|trim trim_start trim_end|trim_start_matches trim_end_matches|" +
		"find rfind|position rposition|split_once rsplit_once|to_lowercase to_uppercase|to_ascii_lowercase to_ascii_uppercase|" +
		"is_some is_none|is_ok is_err|keys values|chunks windows chunks_exact|checked_add checked_sub checked_mul|" +
		"saturating_add saturating_sub|wrapping_add wrapping_sub wrapping_mul|Less Greater Equal|sort reverse|and or|" +
		"rotate_left rotate_right|remove swap_remove|union intersection difference|is_uppercase is_lowercase|sin cos|" +
		"is_alphabetic is_alphanumeric is_numeric|is_ascii_digit is_ascii_alphabetic is_ascii_alphanumeric|" +
		"leading_zeros trailing_zeros|count_ones count_zeros|to_be_bytes to_le_bytes|from_be_bytes from_le_bytes"
}

func (d *dialect) java() {
	d.length, d.empty, d.filled, d.startup = "$.size()", "$.isEmpty()", "!$.isEmpty()", 20*time.Second
	d.wraps = map[class][]string{
		number: {"Math.abs($)", "(double) $", "(long) $"},
		text:   {"$.trim()", "$.toLowerCase()"},
	}
	d.siblings = "min max|MIN_VALUE MAX_VALUE|anyMatch allMatch noneMatch|floor ceil round|floorDiv floorMod|addFirst addLast|" +
		"removeFirst removeLast|pollFirst pollLast|peekFirst peekLast|getFirst getLast|peek poll pop|push add|first last|" +
		"firstKey lastKey|floorKey ceilingKey|headMap tailMap|indexOf lastIndexOf|startsWith endsWith contains|" +
		"equals equalsIgnoreCase|toLowerCase toUpperCase|containsKey containsValue|keySet values|getKey getValue|" +
		"put putIfAbsent|add remove|addAll retainAll removeAll|add subtract multiply|isBefore isAfter|plusDays minusDays|" +
		"isEmpty isPresent|isEmpty isBlank|naturalOrder reverseOrder|skip limit|replaceAll replaceFirst replace|sin cos|" +
		"isDigit isLetter isLetterOrDigit|isUpperCase isLowerCase|HALF_UP HALF_EVEN HALF_DOWN DOWN|" +
		"HashMap LinkedHashMap TreeMap|HashSet LinkedHashSet TreeSet|IllegalArgumentException IllegalStateException"
}
