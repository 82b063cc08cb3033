package trial

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/cli"
	"countersign/internal/diff"
	"countersign/proposal"
)

// describePatch returns what the verdict must know of the draft itself.
func (tr *trial) describePatch() verdict.Patch {
	tests, fix := tr.patch.SplitTests()
	p := verdict.Patch{AddsTests: tests.Files() != nil, HasFix: fix.Files() != nil}
	controlsTests := false
	for _, f := range tr.patch.Files() {
		p.Files = append(p.Files, f.Path)
		if lang.Of(f.Path) == nil {
			p.OtherFiles = append(p.OtherFiles, f.Path)
		}
		if tr.base.goalSuite().CallsScript(f.Path) {
			p.Steering = append(p.Steering, f.Path)
		}
		controlsTests = controlsTests || tr.Controls(f.Path)
		p.EditsTests = p.EditsTests || !keepsInnerTests(f)
	}
	p.EditsTests = p.EditsTests || controlsTests
	p.EditsTests = p.EditsTests || slices.ContainsFunc(p.Files, lang.IsTest)
	p.Added = tr.patch.Added()
	if tr.EditTests && p.EditsTests {
		p.Renamed = renamedBy(fix)
	}
	p.Build = cli.Quote(tr.base.goalSuite().Build())
	p.Skips = func(test testrun.Test) bool {
		return controlsTests || wroteAny(tr.patch, append(slices.Clip(test.Frames), test.Place))
	}
	return p
}

// renamedBy returns the names that a draft changes.
func renamedBy(patch draft.Draft) (renamed []verdict.Renamed) {
	before, after := map[string]string{}, map[string]string{}
	for _, f := range patch.Files() {
		if f.Action != proposal.ActionCreate {
			before[f.Path] = f.OldText
		}
		if f.Action != proposal.ActionDelete {
			after[f.Path] = f.NewText
		}
	}
	for _, r := range rename.Recognise(before, after, func(string) bool { return false }).Renames {
		isNamedInTests := r.Sort != spec.Parameter && r.Sort != spec.Local
		if isNamedInTests && r.From.Name != r.To.Name {
			renamed = append(renamed, verdict.Renamed{Old: r.From.Name, New: r.To.Name})
		}
	}
	return renamed
}

// wroteAny reports whether the draft wrote the line at any of the places.
func wroteAny(patch draft.Draft, places []testrun.Place) bool {
	for _, f := range patch.Files() {
		for _, place := range places {
			holdsPlace := func(c diff.Change) bool { return c.New.Line <= place.Line && place.Line < c.New.Line+c.New.Count }
			if place.Path == f.Path && slices.ContainsFunc(diff.Lines(f.OldText, f.NewText), holdsPlace) {
				return true
			}
		}
	}
	return false
}

// parseFiles finds the patched files that do not parse.
func (tr *trial) parseFiles(ctx context.Context, j verdict.Judgement) error {
	for _, f := range tr.patch.Files() {
		if !j.Promising() || f.Action == proposal.ActionDelete {
			continue
		}
		now, err := tr.Project.SyntaxError(ctx, tr.Box, sandbox.File{Path: f.Path, Bytes: f.After})
		was := ""
		if now != "" && f.Action != proposal.ActionCreate {
			was, err = tr.Project.SyntaxError(ctx, tr.Box, sandbox.File{Path: f.Path, Bytes: f.Before})
		}
		if err != nil {
			return err
		}
		if now != "" {
			tr.run.SyntaxErrors = append(tr.run.SyntaxErrors, verdict.SyntaxError{Path: f.Path, Message: now, WasThere: was != ""})
		}
	}
	return nil
}
