package testrun

import (
	"slices"
	"strings"
)

// A Check is a command that could stand under "checks" in the config.
type Check struct {
	Name    string
	Command []string
}

// A Checker is a linter or a type checker, and the signs that a project uses it.
type Checker struct {
	Name, Command string
	Files         string            // names, separated by spaces; any one of these files is a sign
	Sections      map[string]string // by file name: text in that file that is a sign
	Tables        map[string]string // by the name of a TOML file: tables, separated by spaces; any one is a sign
}

// InUse returns the checks of those tools that the project shows a sign of.
func (p Project) InUse(checkers ...Checker) (checks []Check) {
	for _, c := range checkers {
		used := p.Has(strings.Fields(c.Files)...)
		for file, section := range c.Sections {
			used = used || strings.Contains(p.Text(file), section)
		}
		for file, tables := range c.Tables {
			used = used || slices.ContainsFunc(strings.Fields(tables), p.TOML(file).Has)
		}
		if used {
			checks = append(checks, Check{c.Name, strings.Fields(c.Command)})
		}
	}
	return checks
}
