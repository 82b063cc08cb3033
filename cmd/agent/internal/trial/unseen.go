package trial

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

func (tr *trial) isGood() bool {
	return tr.verdict == proposal.Passes || tr.verdict == proposal.Improves
}

// checkSyntax takes back a good verdict if the draft leaves a file that does not
// parse. Tests can pass without ever loading it.
func (tr *trial) checkSyntax(ctx context.Context) error {
	for _, f := range tr.draft.Files() {
		if !tr.isGood() || f.Action == proposal.ActionDelete {
			continue
		}
		now, err := tr.Project.SyntaxError(ctx, tr.Box, sandbox.File{Path: f.Path, Bytes: f.After})
		was := ""
		if now != "" && f.Action != proposal.ActionCreate {
			was, err = tr.Project.SyntaxError(ctx, tr.Box, sandbox.File{Path: f.Path, Bytes: f.Before})
		}
		switch {
		case err != nil:
			return err
		case was != "": // a template, or a dialect that the parser does not know
			tr.caveat(fmt.Sprintf("%s does not parse, with or without the patch: %s", f.Path, now))
		case now != "":
			tr.verdict, tr.fixed = proposal.Breaks, nil
			tr.reason = fmt.Sprintf("%s does not parse: %s", f.Path, now)
		}
	}
	return nil
}

// noteUnseen says what a good verdict does not cover.
func (tr *trial) noteUnseen() {
	for _, f := range tr.base.findings {
		tr.caveat(f.sentence())
	}
	if !tr.isGood() {
		return
	}
	if skipped := names(tr.after.Keep(isSkipped).Tests); len(skipped) > 0 {
		tr.caveat(fmt.Sprintf("%s skipped: %s", testsThat(len(skipped), "was", "were"), List(skipped)))
	}
	if tr.spare != nil {
		tr.caveat("with the patch, some tests have fewer cases; these are gone: " + List(tr.spare))
	}
	if suite := tr.found[All].suite; suite != nil {
		for _, why := range suite.LeftOut() {
			tr.caveat(tr.portable(why))
		}
	}
	var unread []string
	for _, f := range tr.draft.Files() {
		if slices.Contains(tr.unread, f.Path) {
			unread = append(unread, f.Path)
		}
		switch {
		case tr.goalSuite().Calls(f.Path):
			tr.caveat("the test command starts " + f.Path + ", so check that the patch does not change how the tests run")
		case lang.Of(f.Path) == nil && tr.isNamedByFixedTest(f.Path):
			tr.caveat("a test names " + f.Path + ", so check that the patch does not change what the test expects")
		}
	}
	if unread != nil {
		tr.caveat("no test builds or loads " + List(unread))
	}
}

// isNamedByFixedTest reports whether the file of a test that the draft mends
// spells out another file's name.
func (tr *trial) isNamedByFixedTest(name string) bool {
	read := map[string]bool{}
	return slices.ContainsFunc(tr.fixed, func(test testrun.Test) bool {
		file := test.Place.Path
		if file == "" || file == name || read[file] {
			return false
		}
		read[file] = true
		return strings.Contains(tr.Project.Text(file), path.Base(name))
	})
}
