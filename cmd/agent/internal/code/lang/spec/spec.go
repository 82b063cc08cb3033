// Package spec is the form that each language fills in. The rest of the agent
// asks for one of these properties or spellings, and never which language it has.
//
// A field that is left empty is a thing that the language lacks. Only
// IsTestFile, Implicit and CommentSigns must be there.
package spec

import (
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/syntax"
)

// A Language is all that the agent knows of one programming language.
type Language struct {
	Name       string // as a code fence has it
	Extensions syntax.Words
	Grammar    syntax.Grammar
	Layout
	Style
	Semantics
	Spelling
	Library
	Naming
	Messages Messages
	Cheats   Cheats
	Probe    Probe
}

// A Part is code that a file of another kind holds: a component's script block, or
// a notebook's cell.
type Part struct {
	Name      string // such as "cell 3", for a message; "" if a line number says enough
	Extension string // of a file that would hold just this code
	Line      int    // the number of its first line
	Code      string
}

// Layout is how projects and their tests are arranged.
type Layout struct {
	// IsTestFile is given a file's folder, and its name without the extension.
	IsTestFile func(folder, name string) bool
	InnerTests func(f *syntax.File) []syntax.Range // returns the tests inside a source file, in order
	TestCalls  syntax.Words                        // define a test, or its set-up, from a title and a function
	SuiteCalls syntax.Words                        // group the calls that define tests

	// NeverRuns reports whether a file has no code that runs here: it only declares types, or is for another system.
	NeverRuns func(f *syntax.File) bool

	SourceNames syntax.Words // of the folders and files that hold a project's own code
	OutputNames syntax.Words // of the folders that hold built or borrowed code
	ImportCalls Phrases      // a statement that holds one of these is an import
	Preamble    Phrases      // start the statements that must come before imports

	Startup time.Duration // ample for a small project to build and run one test
}

// Style is what may change in code without changing what it does.
type Style struct {
	CommentSigns Phrases // start a comment. The lexer passes over other things too
	Directives   Phrases // mark a comment that a tool obeys
	Docstrings   bool    // a string that stands alone is documentation
	EitherQuote  bool    // 'a' and "a" are the same
}

// Semantics is how code behaves.
type Semantics struct {
	Static            bool   // a wrong type does not compile
	AssignmentBinds   bool   // an assignment declares a variable, for its whole function
	DefinedBeforeUse  bool   // a function must stand above its callers
	ImplicitSelf      bool   // a method can name its class's members without Self
	KeywordArguments  bool   // a call can name a parameter, as in f(a=1)
	ChainsComparisons bool   // a < b < c tests both, and Not covers the whole
	AddsLists         bool   // "+" joins two lists
	NegativeIndexes   bool   // count from the end
	MostlyUnsigned    bool   // a negative number seldom compiles
	UntypedNumerals   bool   // 2.0 may stand wherever 2 does, and makes a division exact
	IndexType         string // the type that an index must have

	Receivers syntax.Words // name a method's own object or class
	Raises    syntax.Words // raise an error on purpose
	// Constructors run when their type is used, and Implicit methods may, as in a
	// comparison. The code that runs them does not name them.
	Constructors syntax.Words
	Implicit     func(method string) bool
	// IsMethod reports whether a function that stands alone is written like a method.
	// It is nil for a language in which the two look the same.
	IsMethod func(fn *syntax.Node) bool
	// Assignable reports whether a variable can be given a new value. The modifier is
	// the word before its name in its declaration.
	Assignable func(modifier string) bool
	// Clash reports whether one declared type cannot stand for another of its category.
	Clash func(a, b string, c Category) bool
	// NewCheck returns a quick test of edits to these files.
	NewCheck func(files []*syntax.File) Check
}

// A Check reports whether a file may still compile once a line is edited to give this text.
type Check func(f *syntax.File, line int, text string) bool

// Spelling is how to write what an edit adds. In a format, $ stands for an
// expression and # for a second one.
type Spelling struct {
	And, Or, Not, Equal, Unequal string
	True, False, Null, Self      string
	Nulls                        syntax.Words // all that mean "no value"
	While, ElseIf, Pass          string
	NoResult                     string // the type of a function that returns nothing
	EmptyList                    string
	Zeros                        map[string]string // by the name of a type, where its category does not say
	TightIndexes                 bool              // operators in an index have no spaces

	IsNull, NotNull string
	Guard           string // if $, do #
	SameObject      string // compares two objects by value, where Equal does not
	ToReal, ToWide  string // convert an integer
	RoundDown       string // is needed to divide integers
	Lookup          string // the item # of the table $, or Null if it has none
	Await           string
	Trap            string   // a statement that ends the process with the code $, and needs no import
	Spread          string   // passes a list as arguments
	SpreadKeywords  string   // passes a table as named arguments
	Slices          []string // of the list $ at the index #

	Size   Sizes
	SizeOf func(typ string, c Category) Sizes // replaces Size in a language where it depends on the type

	// Swaps lists, for a keyword, the others that may have been meant. The keyword of a
	// loop such as "for x in xs" has the key "for in".
	Swaps map[string][]string
}

// Sizes are the formats that ask how much a value holds.
type Sizes struct{ Length, Empty, Filled string }

// A Category is a rough type of a value.
type Category uint8

// The categories. When two guesses differ, the one that is later in this list wins.
const (
	Unknown Category = iota
	Number
	Boolean
	Text
	Collection
	Iterator
	Object
)

// Categories lists the names that belong to each category.
type Categories map[Category]syntax.Words

// Of returns the category of a name, and whether it is listed.
func (c Categories) Of(name string) (Category, bool) {
	for category := range Object + 1 {
		if c[category].Has(name) {
			return category, true
		}
	}
	return Unknown, false
}

// Library is what is known of the standard types and functions.
type Library struct {
	Types   Categories
	Results Categories // functions, by what they return
	Owners  Categories // members, by the kind of value that has them

	Lengths    syntax.Words // give a size
	Fields     syntax.Words // are read, and never called
	Getters    syntax.Words // mark a method that is read as a field is
	Counters   syntax.Words // count from 0, or from a first argument
	Enumerates syntax.Words // pair each item with its index
	TakeLists  syntax.Words // take a list as their argument
	TakeIndex  syntax.Words // take an index as an argument
	FixedOrder syntax.Words // have arguments that nobody swaps
	Variadic   syntax.Words
	Pure       syntax.Words // change nothing, so their result must be used

	Wraps   map[Category][]string // what is often forgotten round a value, the likeliest first
	Options map[string][]string   // arguments that are often forgotten, by function
	// Siblings lists the names that are mistaken for each other, in groups with
	// "|" between them.
	Siblings string
}

// Knows reports whether a name is one of the standard library's, as far as they are listed.
func (l Library) Knows(name string) bool {
	_, isResult := l.Results.Of(name)
	_, isMember := l.Owners.Of(name)
	isListed := isResult || isMember
	return isListed || syntax.Words(strings.ReplaceAll(l.Siblings, "|", " ")).Has(name)
}

// Messages are the phrases by which a failure shows its kind.
type Messages struct {
	BadName, Bounds, Null, Empty, Arity, Recursion Phrases
	// Complaint marks the start of each message of a test that goes on after it has
	// failed, and so may print several.
	Complaint Phrases
}

// Phrases are texts to look for.
type Phrases []string

// In reports whether text holds one of them.
func (p Phrases) In(text string) bool { return p.match(text, strings.Contains) }

// Start reports whether text starts with one of them.
func (p Phrases) Start(text string) bool { return p.match(text, strings.HasPrefix) }

// End reports whether text ends with one of them.
func (p Phrases) End(text string) bool { return p.match(text, strings.HasSuffix) }

func (p Phrases) match(text string, test func(text, phrase string) bool) bool {
	return slices.ContainsFunc(p, func(phrase string) bool { return test(text, phrase) })
}

// IsImport reports whether a statement brings in another file's names.
func (l *Language) IsImport(statement *syntax.Node) bool {
	if statement.Is(syntax.Simple) {
		return l.ImportCalls.In(statement.Text())
	}
	return statement.Is(syntax.Import)
}

// TestsIn returns, in order, the tests that live inside a source file.
func (l *Language) TestsIn(f *syntax.File) []syntax.Range {
	if l.InnerTests == nil {
		return nil
	}
	return l.InnerTests(f)
}
