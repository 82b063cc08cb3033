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
// script among them.
func (p Project) CommandGuards(argv []string) []string {
	g := guardFinder{Project: p, scripts: []string{strings.Join(argv, " ")}}
	for i := 0; i < len(g.scripts); i++ {
		g.read(g.scripts[i], i == 0)
	}
	return g.guarded
}

type guardFinder struct {
	Project
	guarded []string
	scripts []string // the text of each that is found, the command first
}

func (g *guardFinder) read(script string, isCommand bool) {
	before := "" // the last word that says what the next one is
	for word := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=;&|()@", r) }) {
		for _, config := range g.program(word).Guarded {
			g.guard(config)
		}
		for _, t := range g.Toolchains {
			if t.Scripts != nil {
				g.follow(t.Scripts(g.Project, before, word)...)
			}
		}
		name := strings.TrimPrefix(word, g.Dir()+string(filepath.Separator))
		name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
		// Source files are named too, to a compiler or linter, and must stay open to a patch.
		isRun := isCommand && before == "" || before == "-f" || before == "--config" || g.program(before).RunsScripts
		if (isRun || isLauncher(name)) && g.Text(name) != "" {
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
		g.follow(g.Text(name))
	}
}

func (g *guardFinder) follow(scripts ...string) {
	for _, script := range scripts {
		if script != "" && len(g.scripts) <= maxScripts && !slices.Contains(g.scripts[1:], script) {
			g.scripts = append(g.scripts, script)
		}
	}
}

// isLauncher reports whether a file, by its name, holds commands rather than the
// project's code. A task runner's file is named like "Somethingfile".
func isLauncher(name string) bool {
	ext := path.Ext(name)
	isTaskFile := strings.HasSuffix(name, "file") || strings.HasSuffix(name, "file.yml") || strings.HasSuffix(name, "file.yaml")
	return isTaskFile || slices.Contains([]string{"", ".sh", ".bash", ".bat", ".cmd", ".ps1", ".mk"}, ext)
}
