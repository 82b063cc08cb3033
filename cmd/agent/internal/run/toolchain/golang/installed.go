package golang

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	unbuiltEmbed = testrun.Pattern(`pattern (?:all:)?([\w./-]+?)/?\*?: no matching files found`)
	// The flag by which a package's tests rewrite their golden files.
	updateFlag = testrun.Pattern(`flag\.Bool(?:Var)?\((?:&\w+, *)?"((?:update|golden|regen|rewrite)[\w.-]*)"`)
)

// lacking knows embedded files that another build makes.
func lacking(p testrun.Project, failure testrun.Test) (_ testrun.Lack, found bool) {
	m := unbuiltEmbed().FindStringSubmatch(failure.Message)
	if m == nil || len(failure.Frames) == 0 {
		return testrun.Lack{}, false
	}
	return p.Unbuilt(path.Join(path.Dir(failure.Frames[0].Path), m[1]), m[1]), true
}

// versions names a module without its major version, so that /v2 is an upgrade too.
func versions(file, text string) map[string]string {
	if path.Base(file) != "go.mod" {
		return nil
	}
	found := map[string]string{}
	if parsed, err := modfile.ParseLax(file, []byte(text), nil); err == nil {
		for _, r := range parsed.Require {
			name, _, _ := module.SplitPathVersion(r.Mod.Path)
			found[name] = r.Mod.Version
		}
	}
	return found
}

func installed(p testrun.Project, name, version string) testrun.Package {
	found := testrun.Package{Modules: []string{name}}
	home, _ := os.UserHomeDir()
	cache := needs(home).Env["GOMODCACHE"]
	major := regexp.MustCompile(`^v\d+`).FindString(version)
	for _, full := range []string{name, name + "/" + major, name + "." + major} {
		// Escaping refuses a path that could lead out of the cache.
		folder, err := module.EscapePath(full)
		escaped, versionErr := module.EscapeVersion(version)
		if err != nil || versionErr != nil {
			continue
		}
		if root := filepath.Join(cache, folder+"@"+escaped); cache != "" && testrun.Exists(root) {
			found.Root, found.Sources = root, []string{"."}
		} else if p.Has("vendor/" + full) {
			found.Root, found.Sources = p.Dir(), []string{"vendor/" + full}
		}
	}
	return found
}

// updating returns the command that rewrites the snapshots of some tests. A package that does
// not declare a flag refuses it, so one is given only if all these packages have it.
func (cmd command) updating(tests []testrun.Test) command {
	cmd.env = append(slices.Clip(cmd.env), "UPDATE_SNAPS=true", "UPDATE_SNAPSHOTS=true", "UPDATE_GOLDEN=1")
	var flags []string
	for _, test := range tests {
		flags = append(flags, cmd.updateFlagIn(path.Dir(test.Place.Path)))
	}
	if flags = slices.Compact(flags); len(flags) == 1 && flags[0] != "" {
		cmd.flags = append(slices.Clip(cmd.flags), "-"+flags[0])
	}
	return cmd
}

func (cmd command) updateFlagIn(folder string) string {
	entries, _ := os.ReadDir(cmd.project.Abs(folder))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		text := cmd.project.Text(path.Join(folder, entry.Name()))
		if m := updateFlag().FindStringSubmatch(text); m != nil {
			return m[1]
		}
		if strings.Contains(text, `/golden"`) || strings.Contains(text, "sebdah/goldie") {
			return "update"
		}
	}
	return ""
}
