// Package follow finishes a rename or a move that the user has begun, with no model.
//
// Package rename has edited the uses that it could work out. This engine tries those edits,
// and follows the errors that are left to further uses. That is all that is done for a
// language whose compiler has to find them.
package follow

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
)

// maxRounds bounds the trials. A compiler shows a few errors at a time, and a test just one.
const maxRounds = 40

// An Engine follows some renames.
type Engine struct {
	Edits   *rename.Project
	Renames []*rename.Followed

	// These hold once the drafts have ended. They are the files that use an old name, and may not be edited.
	Tests, Locked []string
}

// Drafts implements engine.Engine. It offers tentative drafts, and then the last of them for filing.
func (e *Engine) Drafts(_ context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		patch := e.allowed(task)
		for round := 0; round < maxRounds && patch.Key() != task.Draft.Key(); round++ {
			tried, err := offer(engine.Draft{Draft: patch, Tentative: true})
			if err != nil {
				return err
			}
			if tried.Met || tried.Report == nil {
				break
			}
			if !e.Edits.Follow(e.Renames, cause.PointedAt(slices.Concat(tried.Report.Troubles(), tried.Report.Failures()))) {
				break
			}
			last := patch
			if patch = e.allowed(task); patch.Key() == last.Key() {
				break
			}
		}
		if patch.Key() == task.Draft.Key() {
			return nil
		}
		_, err := offer(engine.Draft{Draft: patch.Because(e.reason()), Author: engine.Search, Caveats: e.caveats()})
		return err
	})
}

// allowed returns the task's draft with the edits so far, but for those that the guard refuses.
func (e *Engine) allowed(task *engine.Task) draft.Draft {
	guard := task.Lab.Guard
	patch := task.Draft
	e.Tests, e.Locked = nil, nil
	texts := e.Edits.Edited()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		edited, err := engine.Rewrite(guard.Workspace, draft.Draft{}, name, texts[name])
		if err != nil {
			e.Locked = append(e.Locked, name)
			continue
		}
		if tests, rest := edited.SplitTests(); !guard.EditTests && tests.Files() != nil {
			e.Tests = append(e.Tests, name)
			edited = rest
		}
		for _, f := range edited.Files() {
			switch {
			case guard.CheckWritten(f) != nil: // the next build makes it anew
			case guard.Check(f) != nil:
				e.Locked = append(e.Locked, name)
			default:
				patch = edited.Over(patch)
			}
		}
	}
	return patch
}

// Steps returns a line for each rename, such as "fmt to show: 5 uses in 3 files".
func (e *Engine) Steps(patch draft.Draft) (lines []string) {
	for _, f := range e.Renames {
		var files []string
		for _, at := range f.Edited {
			if hasFile(patch, at.Path) {
				files = append(files, at.Path)
			}
		}
		if uses := len(files); uses > 0 {
			slices.Sort(files)
			lines = append(lines, fmt.Sprintf("%s: %s in %s", fromTo(f), phrase.Count(uses, "use"), phrase.Count(len(slices.Compact(files)), "file")))
		}
	}
	return lines
}

func fromTo(f *rename.Followed) string {
	switch {
	case f.Sort == spec.Module:
		return f.From.Path + " to " + f.To.Path
	case f.From.Name == f.To.Name:
		return f.From.Name + " from " + f.From.Path + " to " + f.To.Path
	}
	return f.From.Name + " to " + f.To.Name
}

func (e *Engine) reason() string {
	var changes []string
	for _, f := range e.Renames {
		if f.Edited != nil {
			changes = append(changes, fromTo(f))
		}
	}
	return "Follow the change of " + strings.Join(changes, ", and of ") + "."
}

func (e *Engine) caveats() (caveats []string) {
	for _, f := range e.Renames {
		if f.Unsure && f.Edited != nil {
			caveats = append(caveats, fmt.Sprintf("%s was taken to be %s now only because it stands in its place, so check that", f.From.Name, f.To.Name))
		}
		if f.Guessed != nil {
			caveats = append(caveats, fmt.Sprintf("%s was changed by its name alone, as the type of its owner is not known, at %s", f.From.Name, list(f.Guessed)))
		}
		if f.Left != nil {
			caveats = append(caveats, fmt.Sprintf("%s was left where it may be a namesake, and no test fails on it: %s", f.From.Name, list(f.Left)))
		}
	}
	return caveats
}

func list(places []rename.Place) string {
	var all []string
	for _, at := range places {
		all = append(all, fmt.Sprintf("%s:%d", at.Path, at.Line))
	}
	return phrase.List(slices.Compact(all))
}

// BreaksOwnLine reports whether a run does not build at a line that was edited, as when the new name is taken there.
func (e *Engine) BreaksOwnLine(report *testrun.Report, patch draft.Draft) bool {
	if report == nil || report.Status != testrun.BuildError {
		return false
	}
	return slices.ContainsFunc(report.Troubles(), func(trouble testrun.Test) bool {
		return slices.ContainsFunc(e.Renames, func(f *rename.Followed) bool {
			isEdited := len(trouble.Frames) > 0 && slices.Contains(f.Edited, rename.Place(trouble.Frames[0]))
			return isEdited && hasFile(patch, trouble.Frames[0].Path) && rename.WordsIn(trouble.Message, f.To.Name) != nil
		})
	})
}

func hasFile(patch draft.Draft, path string) bool {
	return slices.ContainsFunc(patch.Files(), func(f draft.File) bool { return f.Path == path })
}
