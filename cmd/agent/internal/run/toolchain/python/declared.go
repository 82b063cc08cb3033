package python

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	separators  = testrun.Pattern(`[-_.]+`)
	comment     = testrun.Pattern(`(?m)(?:^|\s)#.*$`)
	heading     = testrun.Pattern(`^\[+([\w."' :-]+)\]+\s*$`)
	assignment  = testrun.Pattern(`^["']?([\w.-]+)["']?\s*=`)
	quotedName  = testrun.Pattern(`["']([A-Za-z0-9][\w.-]*)\s*(?:["'\[<>=!~;@(])`)
	leadingName = testrun.Pattern(`(?m)^\s*(?:- +)?(?:[\w-]+::)?([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@(\\]| \d)`)
	setupList   = testrun.Pattern(`(?i)requi\w*\s*=\s*(?:\[(?:[^\[\]]|\[[^\]]*\])*\]|\{[^}]*\})`)
	configList  = testrun.Pattern(`(?m)^(?:install_requires|tests_require|deps)\s*=(.*\n(?:[ \t].*\n)*)|^\[options.extras_require\]\n((?:[^\[\n].*\n|\n)*)`)
)

// normalised returns a distribution's name as the packaging tools compare it.
func normalised(name string) string { return separators().ReplaceAllString(strings.ToLower(name), "-") }

// declaredIn returns the distributions that the project depends on, each with the
// first file that says so.
func declaredIn(p testrun.Project) map[string]string {
	files := strings.Fields("pyproject.toml Pipfile setup.cfg setup.py environment.yml environment.yaml")
	files = append(files, p.Find(
		func(dir string) bool { return slices.Contains([]string{"requirements", "tests", "test"}, dir) },
		func(name string) bool { return strings.Contains(name, "requirements") && path.Ext(name) == ".txt" })...)
	declared := map[string]string{}
	for _, file := range append(files, "tox.ini") {
		text := comment().ReplaceAllString(strings.ReplaceAll(p.Text(file), "\r", ""), "")
		for _, name := range dependencies(file, text+"\n") {
			if name = normalised(name); declared[name] == "" {
				declared[name] = file
			}
		}
	}
	return declared
}

func dependencies(file, text string) (names []string) {
	switch path.Ext(file) {
	case ".toml", "":
		return tomlDependencies(text)
	case ".py":
		return firstGroups(quotedName().FindAllStringSubmatch(strings.Join(setupList().FindAllString(text, -1), "\n"), -1))
	case ".cfg", ".ini":
		var lists []string
		for _, m := range configList().FindAllStringSubmatch(text, -1) {
			lists = append(lists, m[1], strings.ReplaceAll(m[2], " = ", " =\n"))
		}
		text = strings.Join(lists, "\n")
	}
	return firstGroups(leadingName().FindAllStringSubmatch(text, -1))
}

// tomlDependencies knows both forms: a table with a key for each, and a list of strings.
func tomlDependencies(text string) (names []string) {
	table, key := "", ""
	for line := range strings.Lines(text) {
		if m := heading().FindStringSubmatch(line); m != nil {
			table, key = m[1], ""
			continue
		}
		m := assignment().FindStringSubmatch(line)
		if m != nil {
			key = m[1]
		}
		isKeyed := strings.HasPrefix(table, "tool.poetry") && strings.HasSuffix(table, "dependencies") || table == "packages" || table == "dev-packages"
		switch {
		case isKeyed && m != nil:
			names = append(names, key)
		case !isKeyed && strings.Contains(table+key, "dependenc"):
			names = append(names, firstGroups(quotedName().FindAllStringSubmatch(line, -1))...)
		}
	}
	return names
}

func firstGroups(matches [][]string) (groups []string) {
	for _, m := range matches {
		groups = append(groups, m[1])
	}
	return groups
}
