package cause

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/library"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// maxAdvised is how many failures get a package's definitions, since each means a search of its source.
const maxAdvised = 6

var identifier = testrun.Pattern(`[A-Za-z_$][\w$]*`)

// An upgrade is a package whose version in a manifest or a lock file has changed.
type upgrade struct {
	testrun.Package
	name, old, now string
	file, when     string
}

// versionsIn returns the versions that a file names, or nil if it is no manifest.
func versionsIn(p testrun.Project, name, text string) map[string]string {
	_, versions := readManifest(p, name, text)
	return versions
}

func readManifest(p testrun.Project, name, text string) (testrun.Toolchain, map[string]string) {
	for _, t := range p.Toolchains {
		if t.Versions == nil {
			continue
		}
		if versions := t.Versions(name, text); versions != nil {
			return t, versions
		}
	}
	return testrun.Toolchain{}, nil
}

// findUpgrades reads the manifests of each recent version. A lock file's exact versions win over a manifest's bounds.
func (q *Inquiry) findUpgrades() (all []upgrade) {
	for _, v := range q.recent.versions {
		files := slices.Sorted(maps.Keys(v.after))
		slices.SortStableFunc(files, func(a, b string) int { return strings.Count(b, "lock") - strings.Count(a, "lock") })
		for _, file := range files {
			toolchain, now := readManifest(q.Project, file, v.after[file])
			old := versionsIn(q.Project, file, v.before[file])
			for _, name := range slices.Sorted(maps.Keys(now)) {
				hasChanged := old[name] != "" && old[name] != now[name]
				if hasChanged && !slices.ContainsFunc(all, func(u upgrade) bool { return u.name == name }) {
					all = append(all, upgrade{toolchain.Installed(q.Project, name, now[name]), name, old[name], now[name], file, v.when})
				}
			}
		}
	}
	return all
}

// byUpgrade finds an error that arises at a call into a package whose version has changed.
func (q *Inquiry) byUpgrade(ctx context.Context, failure testrun.Test) (_ Cause, found bool) {
	if IsMismatch(failure) {
		return Cause{}, false
	}
	if q.upgrades == nil {
		q.upgrades = new(q.findUpgrades())
	}
	for _, u := range *q.upgrades {
		if !q.arisesIn(u, failure) {
			continue
		}
		if u.Version == u.old {
			return Cause{Kind: SetUp, Text: fmt.Sprintf("%s asks for %s %s, but %s is installed; run: %s", u.file, u.name, u.now, u.old, u.Install)}, true
		}
		c := Cause{Kind: Unfinished, Text: fmt.Sprintf("code still uses %s as it was in %s; you changed it to %s (%s, %s)", u.name, u.old, u.now, u.file, u.when)}
		if !strings.Contains(u.now, u.Version) {
			c.Text += ", and " + u.Version + " is installed"
		}
		if q.advised++; q.advised <= maxAdvised && u.Root != "" {
			c.Advice = q.adviceOn(ctx, u, failure)
		}
		c.Upgraded = true
		return c, true
	}
	return Cause{}, false
}

// arisesIn reports whether a package had a part in a failure, or the failing statement uses what its file takes from it.
func (q *Inquiry) arisesIn(u upgrade, failure testrun.Test) bool {
	if slices.ContainsFunc(u.Modules, func(module string) bool { return slices.Contains(failure.Libraries, module) }) {
		// A test's runner has a part in every failure, but not below the project's own code.
		return !isInTest(failure, placeOf(failure)) || q.importsOf(u, placeOf(failure).Path) != nil
	}
	at := placeOf(failure)
	names := q.importsOf(u, at.Path)
	code := q.statementAt(at)
	// A variable of the statement may have been made by the package.
	for line := range strings.Lines(q.text(at.Path)) {
		if name := assignedIn(line); name != "" && strings.Contains(q.statementAt(at), name+".") {
			code += "\n" + line
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return rename.WordsIn(code, name) != nil })
}

// importsOf returns the names in a file's imports of a package.
func (q *Inquiry) importsOf(u upgrade, name string) (names []string) {
	file := q.parsed(name)
	if file == nil {
		return nil
	}
	for n := range file.Root.Walk {
		listsImports := n.Kid(syntax.None).Is(syntax.Import)
		if listsImports || !lang.Of(name).IsImport(n) {
			continue
		}
		for _, module := range u.Modules {
			if rename.WordsIn(n.Text(), module) != nil {
				names = append(names, path.Base(module))
				names = append(names, slices.DeleteFunc(identifier().FindAllString(n.Text(), -1), file.Grammar.Keywords.Has)...)
			}
		}
	}
	return names
}

// adviceOn returns what the installed package has under the names of a failure.
func (q *Inquiry) adviceOn(ctx context.Context, u upgrade, failure testrun.Test) string {
	at := placeOf(failure)
	statement := q.statementAt(at)
	said := identifier().FindAllString(failure.Gist(), -1)
	var used []string
	for _, name := range identifier().FindAllString(statement, -1) {
		isCalled := strings.Contains(statement, name+"(")
		if slices.Contains(said, name) && !strings.Contains(statement, name+".") {
			used = slices.Insert(used, 0, name)
		} else if isCalled {
			used = append(used, name)
		}
	}
	text := library.Describe(ctx, library.Query{Root: u.Root, Sources: u.Sources, Language: lang.Of(at.Path), Names: used, Said: said})
	if text == "" {
		return ""
	}
	return fmt.Sprintf("At %s: %s\nThe installed %s has:\n%s", at, failure.Gist(), u.name, text)
}
