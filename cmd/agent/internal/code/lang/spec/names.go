package spec

import "countersign/cmd/agent/internal/code/syntax"

// Naming is how one file uses the names of another. A language with only ModuleOf leaves
// it to its compiler to find the users of a name.
type Naming struct {
	// ModuleOf returns the module that a file is or belongs to, as a path.
	ModuleOf func(path string) string

	// Imports returns all that a file takes from others, wherever it does so.
	Imports func(f *syntax.File) []Import
	// Exports returns what a file offers. It is nil where a file offers all its names.
	Exports func(f *syntax.File) []Export
	// Resolve returns the modules that a specifier in a file may mean, the likeliest first.
	Resolve func(files Files, from, specifier string) []string
	// Specifier returns how a file names the module now. It is written in the manner of
	// like, which names the module was. Those two may be empty.
	Specifier func(files Files, from, now, like, was string) string
	// WriteImport returns a statement, in the file's manner, that binds local. That is the
	// module's member of that name, or with whole the module itself.
	WriteImport func(f *syntax.File, specifier, local string, whole bool) string
	// Alias is an imported item $ that goes by the name #.
	Alias func(statement string) string

	Submodules bool   // a module is a member of its folder's, and a string may name either with dots
	ExportList string // the variable that lists a module's names as strings

	// Follow is for a language that has a type checker at hand. It stands in for all but ModuleOf.
	Follow func(files Files, r Rename) []Use
	// Tidy returns an edited text as the formatter would have it, if it was so before.
	Tidy func(before, after string) string
}

// Files are a project's files, with the edits so far.
type Files interface {
	Has(path string) bool
	Text(path string) string // "" if it cannot be read
	In(folder string) []string
	Mentioning(word string) []string
}

// NoToken stands for a token that an Import or an Export lacks.
const NoToken = -1

// An Import is one thing that a file takes from another module.
type Import struct {
	Statement syntax.Span // empty for a specifier that only stands in some call
	Item      syntax.Span // its part of the statement's list
	Specifier string
	At        syntax.Range // the bytes of the specifier

	Name  int  // the token that names what is taken; NoToken for the module itself
	Local int  // the token that is bound; it is Name, unless there is an alias
	Star  bool // every name is taken
	// Default says that it takes the one thing that the module stands for, if it has such a thing.
	Default bool
	// Dotted says that Local is the first part of the specifier, and code spells out the rest.
	Dotted bool
	// Passes says that it is offered to other files, and not bound in this one.
	Passes bool
}

// An Export is one name that a file offers.
type Export struct {
	Name  int         // the token that other files use; NoToken if the module stands for this value
	Value syntax.Span // it starts at Name where the two are written as one
}

// A Symbol is a definition, or with no Name a file.
type Symbol struct {
	Path  string
	Owner string // the classes and functions round it, with dots between
	Name  string
}

// A Sort says what a symbol is.
type Sort uint8

// The sorts.
const (
	Global Sort = iota
	Member      // of a class or an object
	Local       // to a function
	Parameter
	Module
)

// A Rename is a symbol that has another name or place than it had.
type Rename struct {
	Sort     Sort
	From, To Symbol
	Line     int // of To
	// Unsure says that only its place in the file shows it, and not what it holds.
	Unsure bool
}

// A Use is a place that a rename has left behind, with the edit that brings it up to date.
type Use struct {
	Path string
	syntax.Range
	Text      string
	Certainty Certainty
}

// A Certainty says how well it is known that a use means the renamed symbol.
type Certainty uint8

// The certainties.
const (
	Resolved Certainty = iota
	Support            // it is no use, but an edit that others need, such as a new import
	Guessed            // by the names alone
	Doubtful           // it is edited only if an error points at it
	Unlikely           // the same, and it is not worth a mention
)
