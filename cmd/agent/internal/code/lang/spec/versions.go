package spec

import "countersign/cmd/agent/internal/code/syntax"

// Versions are one file without and with a patch.
type Versions struct {
	Old, New *syntax.File
	// Funcs are those whose own code differs, or that use one of the Variables. They are in the new file's order.
	Funcs []FuncVersions
	// Variables are the declarations outside any function whose values differ, or use one that does.
	Variables []VariableVersions
}

// FuncVersions are one function without and with a patch.
type FuncVersions struct{ Old, New *syntax.Func }

// VariableVersions are one variable's declaration without and with a patch.
type VariableVersions struct {
	Name     string
	Old, New *syntax.Node
}

// An Insertion is text that replaces a range, which may be empty.
type Insertion struct {
	syntax.Range
	Text string
}

// A Probe returns what must be put in the new file so that each function tells a run's helper
// of its calls, and can be made to act as the old one. The functions have the numbers from
// first on. It returns nil if the file has changed in a way that cannot be compared.
type Probe func(v Versions, first int) []Insertion

// Cheats are how code can bend the tests instead of meeting them.
type Cheats struct {
	// Runner are the phrases by which code can tell that it is under test.
	Runner Phrases
	// RunnerNames are the runners that do not have "test" in their names.
	RunnerNames Phrases
	// Frameworks are the names of the modules and functions that tests check with.
	Frameworks syntax.Words
	// Equals are the methods that compare two objects, and Anything the values that equal all others.
	Equals   syntax.Words
	Anything Phrases
	// AllErrors are the types of error that cover the rest. It is empty where a handler cannot name a type.
	AllErrors syntax.Words
	// Recovers are the calls that stop an error, where no clause does.
	Recovers syntax.Words
}
