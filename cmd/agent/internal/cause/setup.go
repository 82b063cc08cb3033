package cause

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/pathkind"
	"countersign/workspace"
)

var (
	// A message that says so of a variable. The groups are its name.
	saysUnset = testrun.Pattern(`(?:(?i:env(?:ironment)?[ _]?var(?:iable)?s?)\W+(?:(?i:not found|missing)\W+)?|(?i:missing|set|please set)(?: the)?\W+)([A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{3,})\b` +
		`|\b([A-Z][A-Z0-9_]{2,})\b['"]?(?i: env\w*| variable)* (?i:is |was )?(?i:not set|unset|not found|missing|required|must be set)`)
	// Code that reads one. The group is its name.
	readsVariable = testrun.Pattern(`\b(?:environ(?:\.get)?|[gG]etenv|LookupEnv|env(?:::var)?)[.(\[]['"]?([A-Z][A-Z0-9_]+)['"]?[)\]]?(.?)`)
	// A program that could not be started. The groups are its name.
	noProgram = testrun.Pattern(`spawn(?:Sync)? ([\w.+-]+) ENOENT|exec: "([\w.+-]+)": executable file not found|Cannot run program "([\w.+-]+)"`)
	// Code that starts a program, or looks for one. The group is its name.
	startsProgram = testrun.Pattern(`\b(?:which|LookPath|system|popen|Popen|subprocess\.\w+|exec\.Command|Command::new|(?:exec|execFile|spawn)Sync|execFile|spawn)\(\[?['"]([\w+-]+)['" ]`)
	// A test that stands in for something, or starts a server of its own.
	mocks  = testrun.Pattern(`(?i)mock|patch|stub|fake|spy`)
	serves = testrun.Pattern(`\b(?:bind|[lL]isten|NewServer|ServerSocket|create_server|\w*Server)\(`)
	// A name in capitals, as a variable's is.
	capitals = testrun.Pattern(`\b[A-Z][A-Z0-9_]{3,}\b`)
	// A file that is not there. The groups are its path.
	noFile = testrun.Pattern(`(?i)no such file or directory(?:, \w+|:) '([^']+)'|(?:open|stat|exec) (\S+): no such file|spawn(?:Sync)? (\S+) ENOENT|command not found: (\S+/\S+)`)
)

// bySetUp finds what the machine lacks. A name that the user's own change has broken is not that.
func (q *Inquiry) bySetUp(ctx context.Context, failure testrun.Test, report *testrun.Report) (_ Cause, found bool) {
	if c, isKnown := q.silent[failure.Name]; isKnown {
		return c, true
	}
	lack, found := q.lackOf(ctx, failure, report)
	if !found {
		return Cause{}, false
	}
	if q.recent.broke(lack.Name) || rename.WordsIn(q.patch.Added(), lack.Name) != nil {
		return Cause{}, false
	}
	return Cause{Kind: SetUp, Text: lack.Text}, true
}

func (q *Inquiry) lackOf(ctx context.Context, failure testrun.Test, report *testrun.Report) (_ testrun.Lack, found bool) {
	if i := slices.IndexFunc(report.Lacks, func(l testrun.Lack) bool { return l.Explains(failure) }); i >= 0 {
		return report.Lacks[i], true
	}
	if failure.Compared != nil { // a value that was compared may quote any error
		return testrun.Lack{}, false
	}
	if lack, found := q.lackOfService(ctx, failure, report); found {
		return lack, true
	}
	for _, t := range q.Project.Toolchains {
		if t.Lacking != nil {
			if lack, found := t.Lacking(q.Project, failure); found {
				return lack, true
			}
		}
	}
	if name := q.unsetVariable(ctx, failure); name != "" {
		return testrun.UnsetVariable(name), true
	}
	if name := q.unbuiltFile(failure); name != "" {
		return q.Project.Unbuilt(name, path.Base(name)), true
	}
	if name := cmp.Or(missingProgram(failure), q.missingProgramBehind(ctx, failure)); name != "" {
		return testrun.Lack{Name: name, Text: fmt.Sprintf("the program %s was not found; install it, and put it on PATH", name)}, true
	}
	return testrun.Lack{}, false
}

// unsetVariable returns the variable whose absence makes a test fail, or "".
func (q *Inquiry) unsetVariable(ctx context.Context, failure testrun.Test) string {
	at := placeOf(failure)
	name := ""
	if m := saysUnset().FindStringSubmatch(failure.Message); m != nil && q.readsEnvironment(ctx, failure, cmp.Or(m[1:]...)) {
		name = cmp.Or(m[1:]...)
	} else if language := lang.Of(at.Path); language != nil && !IsMismatch(failure) {
		if language.Messages.Null.In(failure.Gist()) {
			name = q.variableBehind(at)
		}
	}
	// A test that has a hand in the variable may be there to see how the code does without it.
	testSeesToIt := !isInTest(failure, at) && rename.WordsIn(q.text(failure.Place.Path), name) != nil
	isMisspelt := func(other string) bool { return other != name && smetrics.WagnerFischer(other, name, 1, 1, 1) <= 2 }
	if testSeesToIt || slices.ContainsFunc(capitals().FindAllString(q.text(failure.Place.Path), -1), isMisspelt) {
		return ""
	}
	return name
}

// readsEnvironment tells a variable from any other name in capitals.
func (q *Inquiry) readsEnvironment(ctx context.Context, failure testrun.Test, name string) bool {
	// A failed check may quote any text, such as a program's help.
	if !failure.IsAssertion && strings.Contains(strings.ToLower(failure.Message), "env") {
		return true
	}
	isRead := func(m []string) bool { return m[1] == name }
	for _, file := range q.filesWith(ctx, name) {
		if slices.ContainsFunc(readsVariable().FindAllStringSubmatch(q.text(file), -1), isRead) {
			return true
		}
	}
	return false
}

// variableBehind returns the variable that a statement reads with no default, itself or through a name of its file.
func (q *Inquiry) variableBehind(at testrun.Place) string {
	statement := q.statementAt(at)
	for line := range strings.Lines(statement + "\n" + q.text(at.Path)) {
		name := VariableNeededBy(line)
		if name == "" {
			continue
		}
		if strings.Contains(statement, readsVariable().FindString(line)) || needsValue(statement, assignedIn(line)) {
			return name
		}
	}
	return ""
}

// VariableNeededBy returns the variable of the environment that a line reads with no default, or "".
func VariableNeededBy(line string) string {
	m := readsVariable().FindStringSubmatch(line)
	if m == nil {
		return ""
	}
	hasSecondArgument := m[2] == "," && !strings.Contains(m[0], ")")
	if hasSecondArgument || (spec.Phrases{" or ", "||", "??"}).In(line) {
		return ""
	}
	return m[1]
}

// needsValue reports whether a statement uses a name otherwise than as a condition.
func needsValue(statement, name string) bool {
	return slices.ContainsFunc(rename.WordsIn(statement, name), func(at int) bool {
		isMember := strings.HasSuffix(statement[:at], ".")
		isTested := spec.Phrases{"if ", "not ", "and ", "or ", "!", "if (", "&& ", "|| "}.End(statement[:at]) || spec.Phrases{" ?", " is ", " =="}.Start(statement[at+len(name):])
		isLookedInto := spec.Phrases{".", "["}.Start(statement[at+len(name):])
		return !isMember && (isLookedInto || !isTested)
	})
}

// missingProgramBehind returns a program that is not installed, and that the failing function starts or looks for.
func (q *Inquiry) missingProgramBehind(ctx context.Context, failure testrun.Test) string {
	if mocks().MatchString(q.text(failure.Place.Path)) {
		return ""
	}
	for _, m := range startsProgram().FindAllStringSubmatch(q.failingFunction(ctx, failure), -1) {
		if _, err := exec.LookPath(q.Project.CommandJob(m[1:2]).Argv[0]); err != nil {
			return m[1]
		}
	}
	return ""
}

// failingFunction returns the code of the function in which a failure arises, or whose result a test finds wrong.
func (q *Inquiry) failingFunction(ctx context.Context, failure testrun.Test) string {
	if at := placeOf(failure); isInCode(failure, at) {
		if file := q.parsed(at.Path); file != nil && file.FuncAt(at.Line) != nil {
			return file.FuncAt(at.Line).Node.Text()
		}
		return ""
	}
	name, isCall := strings.CutPrefix(q.subjectOf(failure), "a call of ")
	if _, known := q.functions[name]; !known && isCall {
		q.functions[name] = ""
		for _, path := range q.filesWith(ctx, name) {
			if file := q.parsed(path); file != nil && !lang.IsTest(path) {
				q.functions[name] += codeOf(file, name)
			}
		}
	}
	return q.functions[name]
}

func codeOf(file *syntax.File, function string) (code string) {
	for _, fn := range file.Funcs {
		if fn.Name == function {
			code += fn.Node.Text()
		}
	}
	return code
}

// unbuiltFile returns a missing file that lies in a folder of built files which is not there, or "".
func (q *Inquiry) unbuiltFile(failure testrun.Test) string {
	m := noFile().FindStringSubmatch(failure.Message)
	if m == nil {
		return ""
	}
	name := path.Clean(cmp.Or(m[1:]...))
	for dir := path.Dir(name); dir != "." && !path.IsAbs(dir); dir = path.Dir(dir) {
		if pathkind.Matches(path.Base(dir), []string{"{dist,build,_build,bin,target,generated}"}) && !q.Project.Has(dir) {
			return name
		}
	}
	return ""
}

func missingProgram(failure testrun.Test) (name string) {
	if m := noProgram().FindStringSubmatch(failure.Message); m != nil {
		name = cmp.Or(m[1:]...)
	}
	for line := range strings.Lines(failure.Message) {
		name = cmp.Or(name, testrun.UnfoundProgram(line))
	}
	if _, err := exec.LookPath(name); err == nil {
		return ""
	}
	return name
}

// filesWith returns a few source files that have a word.
func (q *Inquiry) filesWith(ctx context.Context, word string) (paths []string) {
	matches, _, _ := q.Project.Search(ctx, workspace.Query{Pattern: `\b` + word + `\b`, Limit: 50}) // a word is a valid pattern
	for _, m := range matches {
		paths = append(paths, m.Path)
	}
	return slices.Compact(paths)
}

var assignment = testrun.Pattern(`([\w$]+)(?:: [\w.\[\] |]+)? :?= `)

// assignedIn returns the name that a line gives a value to, or "".
func assignedIn(line string) string {
	if m := assignment().FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}
