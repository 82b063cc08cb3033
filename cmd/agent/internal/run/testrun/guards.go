package testrun

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxScripts is how many scripts are read for one command.
const maxScripts = 20

// CommandGuards returns the files that control what an unknown command runs: those
// that it names, the config of the tools that it names, and the same again for each
// script among them. A script that another script merely calls counts as code under
// test, and is left out.
func (p Project) CommandGuards(argv []string) []string { return p.readCommand(argv).guarded }

// CallsScript reports whether the suite's command starts a script that is not guarded.
func (s *Suite) CallsScript(name string) bool {
	return slices.ContainsFunc(s.runners, func(r *Runner) bool { return slices.Contains(s.project.readCommand(r.Command).called, name) })
}

func (p Project) readCommand(argv []string) guardFinder {
	g := guardFinder{Project: p, scripts: []scriptText{{text: strings.Join(argv, " ")}}}
	for i := 0; i < len(g.scripts); i++ {
		g.read(g.scripts[i], i == 0)
	}
	return g
}

type guardFinder struct {
	Project
	guarded []string
	called  []string     // scripts that are code under test
	scripts []scriptText // the command, then each script that is found
}

type scriptText struct {
	text   string
	isFile bool // false for the command, and for a task in a project's file
}

func (g *guardFinder) read(s scriptText, isCommand bool) {
	before := "" // the last word that says what the next one is
	for word := range strings.FieldsFuncSeq(s.text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=;&|()@", r) }) {
		for _, config := range g.program(word).Guarded {
			g.guard(config)
		}
		for _, t := range g.Toolchains {
			if t.Scripts == nil {
				continue
			}
			for _, text := range t.Scripts(g.Project, before, word) {
				g.follow(scriptText{text: text})
			}
		}
		name := strings.TrimPrefix(word, g.Dir()+string(filepath.Separator))
		name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
		// Source files are named too, to a compiler or linter, and must stay open to a patch.
		namedByFlag := before == "-f" || before == "--config"
		namedAsScript := namedByFlag || g.program(before).RunsScripts
		startsCommand := isCommand && before == ""
		isRun := startsCommand || namedAsScript
		switch {
		case !isRun && !isLauncher(name), g.Text(name) == "":
		case s.isFile && isScriptUnderTest(name):
			g.called = append(g.called, name)
			g.follow(scriptText{text: g.Text(name), isFile: true})
		default:
			g.guard(name)
		}
		if !strings.HasPrefix(word, "-") || slices.Contains([]string{"-f", "-m", "--check", "--config"}, word) {
			before = word
		}
	}
}

func (g *guardFinder) guard(name string) {
	if slices.Contains(g.guarded, name) {
		return
	}
	g.guarded = append(g.guarded, name)
	if isLauncher(name) && g.Has(name) {
		g.follow(scriptText{text: g.Text(name), isFile: !isTaskFile(name)})
	}
}

func (g *guardFinder) follow(s scriptText) {
	if s.text == "" || len(g.scripts) > maxScripts {
		return
	}
	if !slices.Contains(g.scripts[1:], s) {
		g.scripts = append(g.scripts, s)
	}
}

// isLauncher reports whether a file, by its name, holds commands rather than the
// project's code.
func isLauncher(name string) bool {
	return isTaskFile(name) || slices.Contains([]string{"", ".sh", ".bash", ".bat", ".cmd", ".ps1"}, path.Ext(name))
}

// isScriptUnderTest reports whether a file, by its name, is a script that plays no part in running the tests.
func isScriptUnderTest(name string) bool {
	if isTaskFile(name) || isTestScript(name) {
		return false
	}
	return isLauncher(name)
}

// isTaskFile reports whether a file is a task runner's, which is named like "Somethingfile".
func isTaskFile(name string) bool {
	return slices.ContainsFunc([]string{"file", "file.yml", "file.yaml", ".mk"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// isTestScript reports whether a script's name says that it runs or checks tests.
func isTestScript(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"test", "check", "spec", "assert", "verify"}, func(word string) bool { return strings.Contains(name, word) })
}
