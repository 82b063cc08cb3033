package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

//go:embed faults.py
var pythonFaults string

func pythonStdlib() stdlib {
	return stdlib{
		language: "python",
		runner:   "unittest",
		// These are pure Python, with no C module that would hide a fault.
		packages: []string{
			"colorsys", "configparser", "fnmatch", "fractions", "getopt", "graphlib", "ipaddress",
			"optparse", "plistlib", "reprlib", "shlex", "string", "textwrap",
		},
		command: []string{"python3", "-m", "unittest", "discover"},
		load:    loadPython,
		testFailed: func(output string) bool {
			return strings.Contains(output, "\nFAILED (") && !strings.Contains(output, "_FailedTest")
		},
	}
}

// loadPython puts a module in the package stdcopy. Beside the tests it would
// shadow the installed one, and unittest itself would run on the faulty copy.
func loadPython(ctx context.Context, name string) (map[string]string, []mutation, error) {
	out, err := output(ctx, "python3", "-c", pythonFaults, name)
	if err != nil {
		return nil, nil, err
	}
	var module struct {
		Source string     `json:"source"`
		Tests  string     `json:"tests"`
		Faults []mutation `json:"faults"`
	}
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, nil, err
	}
	if module.Tests == "" {
		return nil, nil, fmt.Errorf("%w, because this Python has no test/test_%s.py", errUnusable, name)
	}
	source := "stdcopy/" + name + ".py"
	for i := range module.Faults {
		module.Faults[i].Path = source
	}
	tests := regexp.MustCompile(`(?m)^( *)import `+name+`$`).ReplaceAllString(module.Tests, "${1}from stdcopy import "+name)
	tests = regexp.MustCompile(`(?m)^( *)from `+name+` import`).ReplaceAllString(tests, "${1}from stdcopy."+name+" import")
	return map[string]string{
		"pyproject.toml":             "[project]\nname = \"stdcopy\"\nversion = \"0.1.0\"\n",
		"stdcopy/__init__.py":        "",
		source:                       module.Source,
		"tests/__init__.py":          "",
		"tests/test_" + name + ".py": tests,
	}, module.Faults, nil
}
