package testrun

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// TOML is a parsed TOML file. Its methods take a key with its tables, joined by dots.
type TOML map[string]any

// ParseTOML returns what a TOML text holds before its first error. The tool that
// the file belongs to reports that error when it runs.
func ParseTOML(text string) TOML {
	file := map[string]any{}
	_ = toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &file)
	return file
}

// TOML returns a TOML file of the project. It is empty if the file cannot be read.
func (p Project) TOML(name string) TOML { return ParseTOML(p.Text(name)) }

// Has reports whether the file has a key or a table.
func (file TOML) Has(key string) bool { return file.value(key) != nil }

// String returns a key's value, or "" if that is not a string.
func (file TOML) String(key string) string {
	text, _ := file.value(key).(string)
	return text
}

// Strings returns the strings in a key's list.
func (file TOML) Strings(key string) []string { return TOMLEntry{Value: file.value(key)}.Strings() }

func (file TOML) value(key string) any {
	var value any = map[string]any(file)
	for part := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value
}

// A TOMLEntry is one key of a table, with its value.
type TOMLEntry struct {
	Table string // with the tables above it, joined by dots; "" at the top
	Key   string
	Value any
}

// Strings returns the strings in the entry's list.
func (entry TOMLEntry) Strings() (texts []string) {
	list, _ := entry.Value.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Entries returns the keys of every table, at any depth, sorted within each table.
func (file TOML) Entries() []TOMLEntry { return entriesOf("", map[string]any(file)) }

func entriesOf(table string, value any) (entries []TOMLEntry) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			entries = append(entries, entriesOf(table, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, TOMLEntry{table, key, value[key]})
			entries = append(entries, entriesOf(strings.TrimPrefix(table+"."+key, "."), value[key])...)
		}
	}
	return entries
}

// LockedVersions returns the version of each package in a lock file that has a [[package]] table for each.
func LockedVersions(text string) map[string]string {
	var lock struct {
		Package []struct{ Name, Version string }
	}
	_ = toml.Unmarshal([]byte(text), &lock) // a broken file names nothing
	versions := map[string]string{}
	for _, p := range lock.Package {
		versions[p.Name] = p.Version
	}
	return versions
}
