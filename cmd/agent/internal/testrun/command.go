package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

// anyCommand runs argv as it is. known is the runner that argv starts, if any.
func anyCommand(p project, argv []string, junit string, known *runner) *runner {
	if len(argv) == 0 {
		return &runner{name: "command", lacks: errors.New("the test command is empty; set test.command in .countersign.yaml")}
	}
	r := &runner{name: "command", command: argv, program: argv[0], guarded: commandGuards(p, argv)}
	if known != nil {
		r.guarded = append(r.guarded, known.guarded...)
	}
	job := sandbox.Job{Argv: argv, Env: []string{"PYTHONDONTWRITEBYTECODE=1", "npm_config_offline=true"}}
	if junit != "" {
		junit = path.Clean(filepath.ToSlash(junit))
		r.name, job.Collect = "junit", []string{sandbox.Root + "/" + junit}
		if !filepath.IsLocal(strings.ReplaceAll(junit, "*", "x")) {
			r.lacks = fmt.Errorf("the JUnit file %s is outside the workspace; name it by a relative path", junit)
		}
	}
	r.run = func(ctx context.Context, a *attempt) error {
		job, first := job, &complaint{}
		lines := &lineWriter{each: first.add}
		job.Stdout = io.MultiWriter(&a.output, lines)
		if err := a.exec(ctx, job); err != nil || a.missing != "" {
			return err
		}
		if junit == "" {
			lines.flush()
			a.byExitCode(strings.Join(argv, " "), string(first.text))
		} else if a.readJUnit(a.junitTest); len(a.result.Files) == 0 {
			a.problem = "the command did not write " + junit + "\n" + a.readable()
		}
		return nil
	}
	return r
}

// A complaint is the output from the first line that reads like a failure,
// which in a long run lies in neither of the ends that are kept.
type complaint struct{ text []byte }

var failureLine = pattern(`^\W*(not ok |FAIL|ERROR:|Traceback \(|\d+ failing|Failures?:|panic:)|^\s*[✖✘✗]|\b(\w+Error|error): `)

func (c *complaint) add(line []byte) {
	line = line[:min(len(line), maxMessage/4)]
	if len(c.text) < maxMessage*2/3 && (c.text != nil || failureLine().Match(line)) {
		c.text = append(append(c.text, line...), '\n')
	}
}

// byExitCode reports the whole command as one test.
func (a *attempt) byExitCode(name, complaint string) {
	t := Test{Name: name, Short: name, Outcome: Pass}
	if a.result.ExitCode != 0 || a.result.TimedOut {
		a.problem, complaint = a.readable(), timing().ReplaceAllString(complaint, "")
		t.Outcome, t.Message, t.Frames = Fail, fmt.Sprintf("exit code %d\n%s", a.result.ExitCode, cmp.Or(complaint, a.problem)), a.places(a.problem)
		if a.result.TimedOut {
			t.Message = a.interruption()
		}
		if strings.Contains(a.problem, "Traceback (most recent call last)") {
			slices.Reverse(t.Frames)
		}
	}
	a.tests, a.finished = []Test{t}, true
}

// commandGuards returns what an unknown command may go through: the files that
// it names, the config of the tools that it names, and the same again for each
// script, package script and Makefile among them.
func commandGuards(p project, argv []string) []string {
	const maxScripts = 20
	configs := map[string][]string{
		"make": {"Makefile", "GNUmakefile", "makefile", "**/{Makefile,*.mk}"}, "just": {"justfile", ".justfile"},
		"task": {"Taskfile.yml", "Taskfile.yaml"}, "rake": {"Rakefile"}, "nox": append(pythonGuards(), "noxfile.py"),
		"ctest": {"**/CMakeLists.txt"}, "gradle": gradleGuards(), "gradlew": gradleGuards(),
		"python": pythonGuards(), "python3": pythonGuards(), "pytest": pythonGuards(), "tox": pythonGuards(),
		"npm": nodeGuards(), "npx": nodeGuards(), "yarn": nodeGuards(), "pnpm": nodeGuards(), "node": nodeGuards(),
		"go": goGuards(), "cargo": cargoGuards(), "mvn": mavenGuards(), "mvnw": mavenGuards(),
	}
	var guarded, scripts []string // the text of each script that is found
	packageScripts := p.manifest().Scripts
	guard := func(name string) {
		if !slices.Contains(guarded, name) {
			guarded = append(guarded, name)
			if isLauncher(name) && len(scripts) < maxScripts && p.has(name) {
				scripts = append(scripts, p.text(name))
			}
		}
	}
	for i, text := 0, strings.Join(argv, " "); ; i++ {
		previous := ""
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=;&|()@", r) }) {
			for _, config := range configs[programName(word)] {
				guard(config)
			}
			if (isPackageManager(previous) || previous == "run" || previous == "run-script") && packageScripts[word] != "" {
				scripts = append(scripts, packageScripts["pre"+word], packageScripts[word], packageScripts["post"+word])
				delete(packageScripts, word)
			}
			name := path.Clean(strings.ReplaceAll(strings.TrimPrefix(word, p.Dir()+string(filepath.Separator)), `\`, "/"))
			// Source files are named too, to a compiler or linter, and must stay open to a patch.
			if (isLauncher(name) || i == 0 && previous == "" || startsScript(previous)) && p.text(name) != "" {
				guard(name)
			}
			if !strings.HasPrefix(word, "-") || word == "-f" || word == "-m" {
				previous = word
			}
		}
		if i == len(scripts) {
			return guarded
		}
		text = scripts[i]
	}
}

func gradleGuards() []string {
	return []string{"**/*.gradle{,.kts}", "gradle.properties", "gradle/**"}
}

// isLauncher reports whether a file, by its name, holds commands rather than the project's code.
func isLauncher(name string) bool {
	return slices.Contains([]string{"", ".sh", ".bash", ".bat", ".cmd", ".ps1", ".mk", ".justfile"}, path.Ext(name)) || strings.HasPrefix(name, "Taskfile")
}

func startsScript(program string) bool {
	return isPython(program) || slices.Contains([]string{"-f", "node", "ruby", "perl", "php"}, programName(program))
}
