package testrun

import (
	"context"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/worker"
)

// A Toolchain is all that is known of one way to build and test a project. Any
// of its fields may be left out.
type Toolchain struct {
	// Detect returns the runner for the project's files, or nil.
	Detect func(Project) *Runner
	// Recognise returns the runner that argv starts, or nil. argv is not empty.
	Recognise func(p Project, argv []string) *Runner

	// ParseCommand returns a command that exits with 0 just if the file parses, and
	// runs none of its code; or nil if the file is not the toolchain's.
	ParseCommand func(p Project, path string) []string

	// Checks returns the linters and type checkers that the project has set up.
	Checks func(Project) []Check

	// Programs are the toolchain's own, by their ProgramName.
	Programs map[string]Program
	// Scripts returns the commands that the project has saved under name, if the
	// word before it in a command runs such scripts.
	Scripts func(p Project, before, name string) []string
	// FindMissing calls Run.Lacks if the failures of a command that is not recognised
	// come from a dependency that the project declares and has not installed.
	FindMissing func(p Project, run *Run, failures string)
	// Lacking returns what a failure shows to be missing, though the project may not declare it.
	Lacking func(p Project, failure Test) (Lack, bool)
	// BuildCommand returns the command that makes the project's built files, or "".
	BuildCommand func(Project) string
	// Versions returns the version of each package that a manifest or a lock file names, or nil for any other file.
	Versions func(path, text string) map[string]string
	// Installed finds a package that the project depends on.
	Installed func(p Project, name, version string) Package
	// Comparing adds to a job the helpers that answer the calls of a language's Probe.
	Comparing func(*sandbox.Job)
	// OwnPrograms returns the folders of the programs that are installed for the project alone.
	OwnPrograms func(Project) []string
	// Env keeps its tools offline and tidy inside a command that is not recognised.
	Env []string

	// Dependencies are the names of folders whose code is not the project's own.
	Dependencies []string
	// TempFolders is a regular expression for the names that its libraries give to
	// temporary folders.
	TempFolders string
	// OutermostFirst is a phrase that marks a stack which is printed from its
	// outermost frame.
	OutermostFirst string

	// Needs returns what it must have in the sandbox, given the home folder.
	Needs func(home string) sandbox.Needs
	// Helpers are the parts of this program that its runs start.
	Helpers map[string]sandbox.Helper
}

// A Package is a dependency as it is installed. Any of its fields may be unknown.
type Package struct {
	Version string
	Modules []string // the names by which code imports it
	Root    string   // an absolute folder
	Sources []string // the files and folders under Root that are its own source
	Install string   // the command that installs what the project declares
}

// A Program is what is known of a program wherever a command names it.
type Program struct {
	Install     string   // what to install to get it
	Guarded     []string // globs for its config
	RunsScripts bool     // its first argument is a script
}

// A Runner is one test tool, set up for one workspace.
type Runner struct {
	Name    string
	Command []string // as a person would type it
	Program string   // what must be installed
	Lacks   error    // a dependency that is known to be missing, with the cure
	Guarded []string // globs for the files that control how it runs

	// Built are the folders of built files that the tests load.
	Built []string
	// Build is the command that makes those, if the user's test command leaves it out. Each run does it first.
	Build []string

	// Start runs the tests, and notes what it finds on the Run.
	Start func(context.Context, *Run) error
	// Trace runs Run.Only and a sample of other tests, and notes each with the
	// lines that it executed. It is nil if the tool cannot tell.
	Trace func(context.Context, *Run) error
	// TraceBuilds says that Trace needs a build of its own, which can take many times
	// as long as a test.
	TraceBuilds bool

	// Worker returns a worker for these tests, or nil if it can run none of them. It
	// is nil if the tool has none.
	Worker func(tests []Test) *worker.Plan

	// HoldsTests reports, by its path, whether a file may declare tests. It is nil
	// if the tool cannot run a part of the suite.
	HoldsTests func(path string) bool
	// Select returns the Group and Key of each test that a name may mean in such a
	// file, to be given back as Request.Only. It may return too many.
	Select func(path, text string, name Name) []Test
}
