package cmake

import (
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	errorLine = testrun.Pattern(`^CMake Error|\b(?:fatal )?error(?: [A-Z]+\d+)?: |undefined reference|multiple definition|Undefined symbols|` +
		`cannot find -l|No rule to make target|: (?:command )?not found$|^g?make(?:\[\d+\])?: \S+: No such file`)
	detailLine = testrun.Pattern(`^\s|^$|: note: `)
	quotedCode = testrun.Pattern(`^ *\d* \| `)
	linkerEnd  = testrun.Pattern(`^collect2: |linker command failed`)
)

// buildErrors keeps the errors of a build with their details, and drops the warnings
// and the progress among which they would be lost.
type buildErrors struct {
	kept    testrun.Capture
	heads   testrun.Capture // the first line of each
	inError bool
}

func newBuildErrors() *buildErrors {
	return &buildErrors{kept: testrun.Capture{Keep: testrun.MaxOutput / 2}, heads: testrun.Capture{Keep: testrun.MaxOutput}}
}

func (e *buildErrors) line(line string) {
	saysError := errorLine().MatchString(line) && !linkerEnd().MatchString(line)
	isHead := saysError && !strings.HasPrefix(line, " ")
	if isHead {
		e.heads.Add(line + "\n")
	}
	isDetail := e.inError && detailLine().MatchString(line)
	e.inError = isHead || isDetail
	if e.inError && line != "" {
		e.kept.Add(line + "\n")
	}
}

// missing returns what the errors say this machine lacks, with the cure, or "".
func missing(plan plan, errors string) string {
	errors = testrun.WithoutLines(errors, quotedCode())
	errors = strings.Join(strings.Fields(errors), " ") // CMake wraps its messages
	configure := "cmake -S " + plan.Source + " -B " + plan.Build
	if plan.Preset != "" {
		configure = "cmake --preset " + plan.Preset
	}
	const install = "; install it and put it on PATH"
	return testrun.Causes{
		{`(?:Build|CMake) step for (\S+) failed|error: (?:downloading|could not find git for clone of) '?([^\s']+)`,
			"CMake has not downloaded {}; run once: " + configure},
		{`No CMAKE_(\w+)_COMPILER could be found|CMAKE_(\w+)_COMPILER: \S+ is not a full path|compiler set in environment variable (\w+)`,
			"the compiler for {} was not found" + install},
		{`unable to find a build program corresponding to "([^"]+)"`, "the build program for {} was not found" + install},
		{`CMake (\S+) or higher is required`, "the project needs CMake {} or later" + install},
		{`Could NOT find (\w+)|configuration file provided by "([^"]+)"|configuration file for package "([^"]+)"|Could not find (\w+) using|cannot find -l([\w+.-]+)`,
			"the build needs {}, which was not found; install its development package, or add its folder to CMAKE_PREFIX_PATH"},
		{`(?:A|The following) required packages? (?:was|were) not found(?:: -( \S+))?`, "pkg-config did not find a required package{}; install its development package"},
		{`source directory (?:\S+ )*?\S*?([^\s/]+) does not contain a CMakeLists.txt`, "the folder {} has no CMakeLists.txt; run: git submodule update --init"},
		{`(\S+): (?:command )?not found|make(?:\[\d+\])?: (\S+): No such file`, "the build runs {}, which was not found" + install},
	}.In(errors)
}
