package trial

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/diff"
)

// mentions are the withheld resources that the project's own code names, by file.
type mentions map[string][]resource

func findMentions(ctx context.Context, p testrun.Project, withheld []resource) mentions {
	found := mentions{}
	for entry, err := range p.Walk(ctx, ".", 0) {
		isFile := err == nil && !entry.Dir
		if !isFile || lang.Of(entry.Path) == nil {
			continue
		}
		if text := p.Text(entry.Path); len(text) <= maxReaderSize {
			if named := namedIn(text, withheld); named != nil {
				found[entry.Path] = named
			}
		}
	}
	return found
}

// namedIn returns the resources that code may look up: by their name in quotes, or as a member of "env".
func namedIn(code string, resources []resource) (named []resource) {
	const shortestName = 3 // shells set "_"
	looksAtEnvironment := strings.Contains(code, "env") || strings.Contains(code, "Env")
	for _, t := range resources {
		name := path.Base(t.name)
		if len(name) < shortestName || t == gitFolder {
			continue
		}
		if t.isVariable && !looksAtEnvironment {
			continue
		}
		forms := []string{`"` + name + `"`, `'` + name + `'`, "env." + name}
		if strings.Contains(code, name) && slices.ContainsFunc(forms, func(form string) bool { return hasWhole(code, form) }) {
			named = append(named, t)
		}
	}
	return named
}

// hasWhole reports whether code has the text, other than as the start of a longer name.
func hasWhole(code, text string) bool {
	return slices.ContainsFunc(strings.Split(code, text)[1:], func(rest string) bool {
		return strings.IndexAny(rest, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != 0
	})
}

// resources returns every resource that any file names, each once.
func (m mentions) resources() (all []resource) {
	for _, file := range slices.Sorted(maps.Keys(m)) {
		for _, t := range m[file] {
			if !slices.Contains(all, t) {
				all = append(all, t)
			}
		}
	}
	return all
}

// findHiddenPaths looks for what a sandbox hides without any test failing or being skipped.
// That takes more runs, so it is done only if the project's code names something withheld.
func (tr *trial) findHiddenPaths(ctx context.Context, j verdict.Judgement) error {
	if !j.Met || !j.OnSuite {
		return nil
	}
	named := tr.controls.mentioned(ctx)
	if len(named) == 0 {
		return nil
	}
	defer tr.Progress.Wait("checking that the sandbox hides no test").Done()
	found, err := tr.controls.amongPassing(ctx, tr.base.suite, tr.facts.Suite.Report)
	if err != nil {
		return err
	}
	if !found.isEmpty() {
		tr.facts = tr.facts.WithBlind(found.blind())
	}
	for _, f := range tr.patch.Files() {
		if needs := namedIn(changedFunctions(f), named.resources()); needs != nil && !lang.IsTest(f.Path) {
			tr.addBlindSpot("the patched code in "+f.Path+" looks at", needs)
		}
	}
	return tr.findIdleTests(ctx, j, named)
}

// addBlindSpot notes code that the trial cannot see, since the sandbox withholds these resources.
func (tr *trial) addBlindSpot(what string, needs []resource) {
	f := finding{needs: needs}
	tr.facts = tr.facts.WithBlind(verdict.Blind{Why: what + " " + f.neededNames() + ", which the sandbox withholds", Cure: f.cure()})
}

// changedFunctions returns the new text of the lines that a patch changes, and of the functions round them.
func changedFunctions(f draft.File) string {
	parsed := lang.Parse(f.Path, f.NewText)
	var text strings.Builder
	for _, c := range diff.Lines(f.OldText, f.NewText) {
		text.WriteString(f.NewText[c.New.Start:c.New.End])
		if parsed == nil {
			continue
		}
		if fn := parsed.FuncAt(c.New.Line); fn != nil {
			text.WriteString(f.NewText[fn.Start:fn.End])
		}
	}
	return text.String()
}
