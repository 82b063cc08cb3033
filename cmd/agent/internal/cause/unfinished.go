package cause

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/run/testrun"
)

// findRenames follows the recent renames in memory. One that is committed counts only if a
// failure speaks of it, since its old name may live on in code that nobody runs.
func (q *Inquiry) findRenames(ctx context.Context, failures []testrun.Test) {
	q.whens = map[*rename.Followed]string{}
	var all []*rename.Followed
	for _, v := range q.recent.versions {
		if len(v.before) == 0 {
			continue
		}
		if q.Edits == nil {
			q.Edits = rename.Open(ctx, q.Project.Workspace)
		}
		v.change = rename.Recognise(v.before, v.after, q.Edits.HasModule)
		isSpokenOf := func(r spec.Rename) bool {
			return slices.ContainsFunc(failures, func(failure testrun.Test) bool { return speaksOf(failure, r) })
		}
		if v.when != uncommitted && !slices.ContainsFunc(v.change.Renames, isSpokenOf) {
			continue
		}
		for _, r := range v.change.Renames { // an error hides those behind it, so all of that version's count
			if !slices.ContainsFunc(all, func(f *rename.Followed) bool { return f.From == r.From }) {
				all = append(all, &rename.Followed{Rename: r})
				q.whens[all[len(all)-1]] = v.when
			}
		}
	}
	if all != nil {
		q.Edits.Follow(all, PointedAt(failures))
	}
	q.Renames = slices.DeleteFunc(all, func(f *rename.Followed) bool { return f.Edited == nil && !f.MayHaveMore })
}

// PointedAt returns a function that reports whether one of the failures arises at a place, and speaks of a name.
func PointedAt(failures []testrun.Test) func(name string, at rename.Place) bool {
	return func(name string, at rename.Place) bool {
		return slices.ContainsFunc(failures, func(failure testrun.Test) bool {
			return placeOf(failure) == testrun.Place(at) && rename.WordsIn(failure.Message, name) != nil
		})
	}
}

// speaksOf reports whether a failure is an error that has a rename's old name.
func speaksOf(failure testrun.Test, r spec.Rename) bool {
	if IsMismatch(failure) {
		return false
	}
	names := []string{r.From.Name}
	if r.Sort == spec.Module { // its folder may be what is missing
		for dir := path.Dir(r.From.Path); dir != "." && !strings.HasPrefix(r.To.Path, dir+"/"); dir = path.Dir(dir) {
			names = append(names, path.Base(dir))
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return rename.WordsIn(failure.Message+" "+failure.Output, name) != nil })
}

// NoteMended takes the tests that pass once the renames are followed. Those failed for that reason, whatever they said.
func (q *Inquiry) NoteMended(names []string) {
	q.mended = map[string]bool{}
	for _, name := range names {
		q.mended[name] = true
	}
}

func (q *Inquiry) byRename(failure testrun.Test) (_ Cause, found bool) {
	used := slices.DeleteFunc(slices.Clone(q.Renames), func(f *rename.Followed) bool { return f.Edited == nil })
	for _, f := range used {
		isUnpatchedError := len(q.patch.Files()) == 0 && !IsMismatch(failure)
		arisesAtUse := isUnpatchedError && slices.Contains(f.Edited, rename.Place(placeOf(failure)))
		if speaksOf(failure, f.Rename) || arisesAtUse {
			return q.renamed(f), true
		}
	}
	if q.mended[failure.Name] && len(used) > 0 {
		return q.renamed(used[0]), true
	}
	return Cause{}, false
}

func (q *Inquiry) renamed(f *rename.Followed) Cause {
	from, to := f.From, f.To
	c := Cause{Kind: Unfinished, Renamed: true, Meant: []Lines{{to.Path, f.Line, 1}}}
	where := fmt.Sprintf("(%s:%d, %s)", to.Path, f.Line, q.whens[f])
	switch {
	case f.Sort == spec.Module:
		c.Text = fmt.Sprintf("%s no longer exists; you moved it to %s (%s)", from.Path, to.Path, q.whens[f])
	case f.Sort == spec.Parameter:
		c.Text = fmt.Sprintf("%s has no parameter %s; you renamed it to %s %s", to.Owner, from.Name, to.Name, where)
	case from.Name == to.Name:
		c.Text = fmt.Sprintf("%s is no longer in %s; you moved it %s", from.Name, from.Path, where)
	case f.Unsure:
		c.Text = fmt.Sprintf("%s no longer exists; it seems that you renamed it to %s %s", from.Name, to.Name, where)
	default:
		c.Text = fmt.Sprintf("%s no longer exists; you renamed it to %s %s", from.Name, to.Name, where)
	}
	return c
}

// bySignature finds an error that a call of a function with new parameters raises.
func (q *Inquiry) bySignature(failure testrun.Test) (_ Cause, found bool) {
	const longestSignatures = 160
	if IsMismatch(failure) {
		return Cause{}, false
	}
	for _, v := range q.recent.versions {
		for _, s := range v.change.Signatures {
			caller, isCalled := q.callerOf(failure, s)
			if !isCalled {
				continue
			}
			c := Cause{Kind: Unfinished, Meant: []Lines{{s.Path, s.Line, s.EndLine - s.Line + 1}}}
			old, now := s.Old, s.New
			if len(old+now) > longestSignatures && s.Short[0] != s.Short[1] {
				old, now = s.Short[0], s.Short[1]
				c.Advice = fmt.Sprintf("It was: %s\nIt is now: %s\n", s.Old, s.New)
			}
			c.Text = fmt.Sprintf("callers still use %s; you changed it to %s (%s:%d, %s)", old, now, s.Path, s.Line, v.when)
			c.Advice += fmt.Sprintf("This call fails, at %s: %s\n", caller, oneLine(q.statementAt(caller)))
			return c, true
		}
	}
	return Cause{}, false
}

// callerOf returns the call that fails for want of a function's new parameters. Where a
// language checks arguments, the error arises at the call. Elsewhere it arises in the function.
func (q *Inquiry) callerOf(failure testrun.Test, s rename.Signature) (_ testrun.Place, found bool) {
	language := lang.Of(s.Path)
	names := []string{s.Name}
	if language.Constructors.Has(s.Name) {
		names = append(names, s.Owner[strings.LastIndexByte(s.Owner, '.')+1:])
	}
	frames := append(slices.Clip(failure.Frames), failure.Place)
	for depth, at := range frames[:min(len(frames), 2)] {
		calls := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(q.statementAt(at), name+"(") })
		isNamed := slices.ContainsFunc(names, func(name string) bool { return rename.WordsIn(failure.Message, name) != nil })
		isItsError := isNamed || failure.Name == "" // a compiler need not name the function
		if depth == 1 {
			checksArguments := language.Static || language.KeywordArguments
			isItsError = !checksArguments && frames[0].Path == s.Path
		}
		if calls && isItsError {
			return at, true
		}
	}
	return testrun.Place{}, false
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
