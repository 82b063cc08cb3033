package expect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/diff"
	"countersign/internal/pathkind"
	"countersign/workspace"
)

const maxSnapshots = 5000 // files

// updateSnapshots has the runner rewrite the snapshots and golden files of the tests that are left.
// It takes only files that exist, so that no snapshot is added or dropped.
func (u *updater) updateSnapshots(ctx context.Context) error {
	tests := testrun.Filter(u.failing, cause.IsMismatch)
	files := u.snapshotFiles(ctx, tests)
	if tests == nil || files == nil {
		return nil
	}
	written, err := u.task.Lab.Tester.UpdateSnapshots(ctx, u.patch, tests, files)
	if err != nil {
		return err
	}
	patch := u.patch
	for _, name := range slices.Sorted(maps.Keys(written)) {
		patch = u.withSnapshot(patch, name, written[name])
	}
	if patch.Key() == u.patch.Key() {
		return nil
	}
	failing, err := u.run(ctx, patch, u.failing)
	if err == nil && len(failing) < len(u.failing) {
		u.patch, u.failing = patch, failing
	}
	return err
}

// snapshotFiles returns the files of expected output, and the tests that may hold their own.
func (u *updater) snapshotFiles(ctx context.Context, tests []testrun.Test) (files []string) {
	project := u.task.Lab.Tester.Project
	for entry, err := range project.Walk(ctx, ".", 0) {
		isData := pathkind.InTestFolder(entry.Path) && !pathkind.IsCode(entry.Path)
		isWanted := isData || pathkind.IsExpectedOutput(entry.Path)
		isFile := err == nil && !entry.Dir
		if isFile && isWanted {
			files = append(files, entry.Path)
		}
	}
	files = files[:min(len(files), maxSnapshots)]
	for _, test := range tests {
		name := cmp.Or(test.Place.Path, test.Group)
		if text := project.Text(name); strings.Contains(text, "napshot") || strings.Contains(text, "expect![") {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// withSnapshot returns a draft with a file that the runner wrote, unless that drops a part of it or may not be changed.
func (u *updater) withSnapshot(patch draft.Draft, name string, data []byte) draft.Draft {
	guard := u.task.Lab.Guard
	file, err := patch.Open(guard.Workspace, name)
	if err != nil {
		return patch
	}
	decoded, err := workspace.Decode(data)
	if err != nil {
		return patch
	}
	text := decoded.String()
	updated, err := patch.Rewrite(file, text)
	if err != nil || countEntries(text) < countEntries(file.NewText) {
		return patch
	}
	if now, err := updated.Open(guard.Workspace, name); err != nil || guard.Check(now) != nil {
		return patch
	}
	for _, c := range diff.Lines(file.NewText, text) {
		before, after := file.NewText[c.Old.Start:c.Old.End], text[c.New.Start:c.New.End]
		updated = updated.Noting(note(fmt.Sprintf("%s:%d", name, c.New.Line), cmp.Or(before, "nothing"), cmp.Or(after, "nothing")))
	}
	return updated
}

// The line that starts each snapshot, in the files that hold several.
var entryStart = testrun.Pattern("(?m)^(?:exports\\[`|# name: |\\[Test)")

func countEntries(text string) int { return len(entryStart().FindAllStringIndex(text, -1)) }
