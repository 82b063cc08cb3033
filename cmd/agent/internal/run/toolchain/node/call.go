package node

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// A call is a command that starts a test tool.
type call struct {
	tool    string
	node    []string // the program and its options
	args    []string
	wrapped bool // by a launcher or a coverage tool, whose config and thresholds count too
}

func (c call) printsTAP() bool { return slices.Contains([]string{"tape", "tap", "ava"}, c.tool) }

// toolNamed returns the test tool that a word starts, or "".
func toolNamed(word string) string {
	name := testrun.ProgramName(word)
	if slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(name)) && strings.Contains(word, "node_modules") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	name = strings.TrimPrefix(name, "_")
	if slices.Contains([]string{"jest", "vitest", "mocha", "tape", "tap", "ava"}, name) {
		return name
	}
	return ""
}

func parseCall(argv []string) (c call, ok bool) {
	if len(argv) == 0 {
		return c, false
	}
	if slices.Contains([]string{"npx", "yarn", "pnpm"}, testrun.ProgramName(argv[0])) {
		argv = argv[1+slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "exec" }):]
	}
	if name := testrun.ProgramName(argv[0]); name == "c8" || name == "nyc" {
		c.wrapped = true
		argv = argv[max(0, slices.IndexFunc(argv, func(arg string) bool { return arg == "node" || toolNamed(arg) != "" })):]
	}
	c.node = []string{"node"}
	if testrun.ProgramName(argv[0]) == "node" {
		if slices.Contains(argv, "--test") {
			c.tool = nodeTestName
			c.node = argv[:1]
			c.args = argv[1:]
			return c, true
		}
		if i := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "node_modules") }); i > 0 {
			c.node = argv[:i]
			argv = argv[i:]
		}
	}
	c.tool = toolNamed(argv[0])
	c.args = argv[1:]
	// A framework's own launcher, such as lb-mocha, starts the real tool in a process that reports.
	if _, inner, found := strings.Cut(testrun.ProgramName(argv[0]), "-"); found && inner == "mocha" {
		c.tool = inner
		c.wrapped = true
	}
	return c, c.tool != ""
}

// ownArguments returns what goes after the user's arguments, to report and to pick tests.
func (l launch) ownArguments(c call, only []testrun.Test) []string {
	reporter := sandbox.Scratch + "/" + c.tool + ".cjs"
	var update []string
	if l.updates {
		update = []string{map[string]string{"jest": "--updateSnapshot", "vitest": "--update", "ava": "--update-snapshots"}[c.tool]}
	}
	switch c.tool {
	case "jest":
		return slices.Concat(update, []string{"--reporters=" + reporter, "--watch=false", "--watchAll=false", "--no-watchman", "--testLocationInResults", "--bail=0"}, l.jestPicks(c, only))
	case "vitest":
		return slices.Concat(update, []string{"--reporter=" + reporter, "--watch=false", "--bail=0"}, l.vitestPicks(c, only))
	case "mocha": // its reporter picks the tests
		return []string{"--reporter", reporter}
	case "ava":
		return append(update, "--tap", "--no-fail-fast")
	case "tap":
		return []string{"--reporter=tap", "--no-bail"}
	}
	return nil
}

// displaced returns a pattern for the user's arguments that must go: those that
// keep a tool watching, stop it at a failure, or that it refuses to be given twice.
// It is matched against the arguments, each with a line end in front of it.
func displaced(tool string) string {
	const bail = `|--bail(?:[=\n]\d+)?`
	arguments := `-w|--watch`
	switch tool {
	case "vitest":
		arguments = `run|watch|dev|-w|--(?:no-)?(?:run|watch)(?:=.*)?` + bail
	case "jest":
		arguments = `--(?:no-)?watch(?:All|man)?(?:=.*)?|-b(?:[=\n]\d+)?` + bail
	case "ava":
		arguments += `|-t|--tap|--fail-fast`
	case "tap":
		arguments += `|-b|--bail`
	}
	return `\n(?:` + arguments + `)$`
}

// keptArguments returns the user's arguments, less those that are displaced.
func (c call) keptArguments() []string {
	lines := strings.Join(slices.Concat([]string{""}, c.args), "\n")
	return strings.Split(regexp.MustCompile("(?m)"+displaced(c.tool)).ReplaceAllString(lines, ""), "\n")[1:]
}

func (l launch) jestPicks(c call, only []testrun.Test) []string {
	if len(only) == 0 {
		return nil
	}
	// A coverage threshold would fail a part of the suite.
	picks := append([]string{"--coverage=false"}, l.titleOption(c, only)...)
	// The user's own patterns cannot be mixed with paths.
	if !slices.ContainsFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		picks = append(append(picks, "--runTestsByPath"), l.files(only)...)
	}
	return picks
}

func (l launch) vitestPicks(c call, only []testrun.Test) (picks []string) {
	if len(only) == 0 {
		return nil
	}
	// Coverage only costs time here, but an option cannot be given twice.
	if !testrun.HasFlag(c.args, "--coverage", "--no-coverage", "--coverage.enabled") {
		picks = []string{"--coverage.enabled=false"}
	}
	return slices.Concat(picks, l.titleOption(c, only), l.files(only))
}

func (l launch) titleOption(c call, only []testrun.Test) []string {
	if titles := titlePattern(l.Project, only); titles != "" && !testrun.HasFlag(c.args, "-t", "--testNamePattern") {
		return []string{"--testNamePattern=" + titles}
	}
	return nil
}

// namedConfigs returns the files that args name as config, or to be loaded first.
func (k pkg) namedConfigs(args []string) (files []string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if slices.Contains([]string{"-c", "--config", "-r", "--require", "--import", "--file"}, flag) {
			files = append(files, path.Join(k.dir, value), path.Join(k.dir, value)+".{js,cjs,mjs,ts}")
		}
	}
	return files
}
