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

// A Language is all that is known of one.
type Language struct {
	Name       string // as a code fence has it
	Extensions syntax.Words
	Grammar    syntax.Grammar
	Layout
	Style
	Semantics
	Spelling
	Library
	Messages Messages
}

// A Part is code that a file of another kind holds: a component's script block, or
// a notebook's cell.
type Part struct {
	Name      string // for a message, where a line of the file does not say enough
	Extension string // of a file that would hold just this code
	Line      int    // from which its lines are counted
	Code      string
}

// Layout is how projects and their tests are arranged.
type Layout struct {
	// IsTestFile is given a file's folder, and its name without the extension.
	IsTestFile func(folder, name string) bool
	InnerTests func(f *syntax.File) []syntax.Range // that live inside a source file, in order
	TestCalls  syntax.Words                        // define a test, or its set-up, from a title and a function
	SuiteCalls syntax.Words                        // hold such calls

	// NeverRuns reports whether a file has no code that runs here: it only declares types, or is for another system.
	NeverRuns func(f *syntax.File) bool

	SourceNames syntax.Words // of the folders and files that hold a project's own code
	OutputNames syntax.Words // of the folders that hold built or borrowed code
	ImportCalls Phrases      // make an import of the statement that holds one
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
	Static            bool // a wrong type does not compile
	AssignmentBinds   bool // an assignment declares a variable, for its whole function
	DefinedBeforeUse  bool // a function must stand above its callers
	ImplicitSelf      bool // a method can name its class's members without Self
	KeywordArguments  bool // a call can name a parameter, as in f(a=1)
	ChainsComparisons bool // a < b < c tests both, and Not covers the whole
	AddsLists         bool // "+" joins two lists
	NegativeIndexes   bool // count from the end
	MostlyUnsigned    bool // a negative number seldom compiles
	UntypedNumerals   bool // 2.0 may stand wherever 2 does, and makes a division exact
	IndexType         string

	Receivers  syntax.Words // name a method's own object or class
	Raises     syntax.Words // raise an error on purpose
	Describers syntax.Words // are methods that give a value as text, for a message
	// Constructors run when their type is used; so may Implicit ones. Neither is named there.
	Constructors syntax.Words
	Implicit     func(method string) bool
	// IsMethod reports whether a function that stands alone is written as a method
	// is. Where nothing tells, it is nil.
	IsMethod func(fn *syntax.Node) bool
	// Assignable is given what precedes the name in a variable's declaration.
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
	End                          string // of a statement
	NoResult                     string // the type of a function that returns nothing
	EmptyList                    string
	Zeros                        map[string]string // by the name of a type, where its category does not say
	TightIndexes                 bool              // operators in an index have no spaces

	IsNull, NotNull string
	Larger, Smaller string
	Guard           string // if $, do #
	SameObject      string // compares two objects by value, where Equal does not
	ToReal, ToWide  string // convert an integer
	RoundDown       string // is needed to divide integers
	Lookup          string // the item # of the table $, or Null if it has none
	Await           string
	Trap            string   // a statement that ends the process with the code $, and needs no import
	Spread          string   // passes a list as arguments
	SpreadKeywords  string   // and a table as named ones
	Slices          []string // of the list $ at the index #

	Size       Sizes
	SizeOf     func(typ string, c Category) Sizes // where Size does not serve every type
	AddToList  string
	AddToSet   string
	SetMarkers Phrases // in the declaration of a set

	// Swaps lists what may be meant by a keyword. The one before a loop's source
	// is listed with "for " in front.
	Swaps map[string][]string
}

// Sizes are the formats that ask how much a value holds.
type Sizes struct{ Length, Empty, Filled string }

// A Category is a rough type of a value.
type Category uint8

// The categories. Of two guesses, the later is the more telling.
const (
	Unknown Category = iota
	Number
	Boolean
	Text
	Collection
	Iterator
	Object
)

// Categories sorts names.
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
	Results Categories // of functions
	Owners  Categories // of members

	Lengths    syntax.Words // give a size
	Fields     syntax.Words // are read, and never called
	Getters    syntax.Words // mark a method that is read as a field is
	Counters   syntax.Words // count from 0, or from a first argument
	Enumerates syntax.Words // pair each item with its index
	TakeLists  syntax.Words // as their argument
	TakeIndex  syntax.Words // as an argument
	FixedOrder syntax.Words // have arguments that nobody swaps
	Variadic   syntax.Words
	Pure       syntax.Words // change nothing, so their result must be used

	Wraps   map[Category][]string // what is often forgotten round a value, the likeliest first
	Options map[string][]string   // arguments that are often forgotten, by function
	// Siblings lists the names that are mistaken for each other, in groups with
	// "|" between them.
	Siblings string
}

// Messages are the phrases by which a failure shows its kind.
type Messages struct {
	BadName, Bounds, Null, Empty, Arity, Recursion Phrases
	// Complaint marks the place that starts each complaint of a test which goes on after one.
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
	return statement.Is(syntax.Import) || statement.Is(syntax.Simple) && l.ImportCalls.In(statement.Text())
}

// TestsIn returns, in order, the tests that live inside a source file.
func (l *Language) TestsIn(f *syntax.File) []syntax.Range {
	if l.InnerTests == nil {
		return nil
	}
	return l.InnerTests(f)
}
