package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// ProgramName gives "tool" for both /usr/bin/tool and C:\bin\TOOL.cmd.
func ProgramName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat"}, ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// HasFlag reports whether args has one of the flags, with or without "=value".
func HasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}

// HasAnyPrefix reports whether text starts with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// AnyOf returns a regular expression that matches just these names.
func AnyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(quoted, "|") + ")$"
}
