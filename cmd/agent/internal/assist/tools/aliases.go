package tools

import (
	"slices"
	"strings"
)

// otherNames returns what models call an argument, from the tools that they know.
func otherNames(argument string) []string {
	const file = "path file file_path file_name"
	return strings.Fields(map[string]string{
		"relative_path":      file + " target_file",
		"relative_directory": "path relative_path directory dir folder directory_path dir_path",
		"old_text":           "old old_string old_str old_code search",
		"new_text":           "new new_string new_str new_code replace replacement",
		"rationale":          "reason explanation description",
		"offset":             "start start_line line line_number",
		"limit":              "max_lines num_lines line_count",
		"pattern":            "query regex text search glob",
		"glob":               "include file_pattern",
		"depth":              "max_depth",
		"test":               file + " relative_path name test_name test_id test_file test_path",
		"test_scope":         "scope",
		"query":              "q text",
		"url":                "link uri",
	}[argument])
}

// paramFor returns the name of the parameter that a given name stands for, or "".
func paramFor(params []param, given string) string {
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)) }
	matches := func(name string) bool { return plain(name) == plain(given) }
	for _, p := range params {
		if matches(p.name) {
			return p.name
		}
	}
	for _, p := range params {
		if slices.ContainsFunc(otherNames(p.name), matches) {
			return p.name
		}
	}
	return ""
}
