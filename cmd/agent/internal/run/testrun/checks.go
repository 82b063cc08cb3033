package testrun

import "strings"

// A Check is a command that could stand under "checks" in the config.
type Check struct {
	Name    string
	Command []string
}

// A Checker is a linter or a type checker, and the signs that a project uses it.
type Checker struct {
	Name, Command string
	Files         string            // any one of these, which have spaces between them
	Sections      map[string]string // or a file that has this text
}

// InUse returns the checks of those tools that the project shows a sign of.
func (p Project) InUse(checkers ...Checker) (checks []Check) {
	for _, c := range checkers {
		used := p.Has(strings.Fields(c.Files)...)
		for file, section := range c.Sections {
			used = used || strings.Contains(p.Text(file), section)
		}
		if used {
			checks = append(checks, Check{c.Name, strings.Fields(c.Command)})
		}
	}
	return checks
}
