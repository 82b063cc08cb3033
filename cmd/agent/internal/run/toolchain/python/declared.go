package python

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	separators = testrun.Pattern(`[-_.]+`)
	comment    = testrun.Pattern(`(?m)(?:^|\s)#.*$`)
	// The name at the start of one requirement, as in requests>=2.
	listedName = testrun.Pattern(`^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@(])`)
	// The same, where the requirement is a string in setup.py.
	quotedName = testrun.Pattern(`["']([A-Za-z0-9][\w.-]*)\s*(?:["'\[<>=!~;@(])`)
	// The same, at the start of any line. Conda's "- " and "channel::" may come first.
	leadingName = testrun.Pattern(`(?m)^\s*(?:- +)?(?:[\w-]+::)?([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@(\\]| \d)`)
	// A list or dict that is given to install_requires, extras_require or their like.
	setupList = testrun.Pattern(`(?i)requi\w*\s*=\s*(?:\[(?:[^\[\]]|\[[^\]]*\])*\]|\{[^}]*\})`)
	// The requirements in an INI file: a key's value in group 1, or the section of extras in group 2.
	configList = testrun.Pattern(`(?m)^(?:install_requires|tests_require|deps)\s*=(.*\n(?:[ \t].*\n)*)|^\[options.extras_require\]\n((?:[^\[\n].*\n|\n)*)`)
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
		for _, name := range dependencies(file, p.Text(file)) {
			name = normalised(name)
			if declared[name] == "" {
				declared[name] = file
			}
		}
	}
	return declared
}

func dependencies(file, text string) (names []string) {
	if path.Ext(file) == ".toml" || file == "Pipfile" {
		return tomlDependencies(testrun.ParseTOML(text))
	}
	text = comment().ReplaceAllString(strings.ReplaceAll(text, "\r", ""), "") + "\n"
	switch path.Ext(file) {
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
func tomlDependencies(file testrun.TOML) (names []string) {
	for _, entry := range file.Entries() {
		switch {
		case hasKeyForEach(entry.Table):
			names = append(names, entry.Key)
		case strings.Contains(entry.Table+"."+entry.Key, "dependenc"):
			for _, requirement := range entry.Strings() {
				names = append(names, firstGroups(listedName().FindAllStringSubmatch(requirement, 1))...)
			}
		}
	}
	return names
}

// hasKeyForEach reports whether a table's keys are the names of dependencies, as in Poetry's and Pipenv's files.
func hasKeyForEach(table string) bool {
	isPoetry := strings.HasPrefix(table, "tool.poetry") && strings.HasSuffix(table, "dependencies")
	isPipenv := table == "packages" || table == "dev-packages"
	return isPoetry || isPipenv
}

func firstGroups(matches [][]string) (groups []string) {
	for _, m := range matches {
		groups = append(groups, m[1])
	}
	return groups
}
