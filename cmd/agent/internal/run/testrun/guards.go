package testrun

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const maxScripts = 20 // that are read for one command

// CommandGuards returns what an unknown command may go through: the files that
// it names, the config of the tools that it names, and the same again for each
// script among them. A script that another merely calls is not among them.
func (p Project) CommandGuards(argv []string) []string { return p.readCommand(argv).guarded }

// Calls reports whether the suite's command starts a script that is not guarded.
func (s *Suite) Calls(name string) bool {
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
	scripts []scriptText // each that is found, the command first
}

type scriptText struct {
	text   string
	isFile bool // not a command, nor a task in a project's file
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
		isRun := isCommand && before == "" || before == "-f" || before == "--config" || g.program(before).RunsScripts
		switch {
		case !isRun && !isLauncher(name) || g.Text(name) == "":
		case s.isFile && isLauncher(name) && !isTaskFile(name) && !isTestScript(name):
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
	if g.guarded = append(g.guarded, name); isLauncher(name) && g.Has(name) {
		g.follow(scriptText{text: g.Text(name), isFile: !isTaskFile(name)})
	}
}

func (g *guardFinder) follow(s scriptText) {
	if s.text != "" && len(g.scripts) <= maxScripts && !slices.Contains(g.scripts[1:], s) {
		g.scripts = append(g.scripts, s)
	}
}

// isLauncher reports whether a file, by its name, holds commands rather than the
// project's code.
func isLauncher(name string) bool {
	return isTaskFile(name) || slices.Contains([]string{"", ".sh", ".bash", ".bat", ".cmd", ".ps1"}, path.Ext(name))
}

// isTaskFile knows a task runner's file, which is named like "Somethingfile".
func isTaskFile(name string) bool {
	return slices.ContainsFunc([]string{"file", "file.yml", "file.yaml", ".mk"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// isTestScript reports whether a script's name says that it runs or checks tests.
func isTestScript(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"test", "check", "spec", "assert", "verify"}, func(word string) bool { return strings.Contains(name, word) })
}
