package culprit

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/lang"
)

// Old commits may fail for another reason. The search gives up after this many.
const maxOtherFaults = 1

// findGoodVersion returns how many commits back the goal is met, and the hunks since
// then that meet it when undone. Once looking has ended, it starts no run but the first.
//
// It goes back twice as far each time. If at some commit the tests fail with a different
// error, that commit may be older than the code which they test. The search then halves
// its way among the newer commits.
func (f *finder) findGoodVersion(looking, ctx context.Context) (age int, undone []*hunk, err error) {
	f.changed = slices.Collect(f.repository.Uncommitted(func(path string) bool { return lang.Of(path) != nil }))
	alike := -1              // the age of the oldest commit known to fail as today's code does
	tooOld := len(f.commits) // the age of the newest commit known to fail with a different error
	otherFaults := 0
	for {
		if alike+1 == tooOld {
			// No newer commit is left to try. The one at tooOld may have had a fault of its own, so go past it.
			otherFaults++
			if tooOld+1 >= len(f.commits) || otherFaults > maxOtherFaults {
				return 0, nil, nil
			}
			alike = tooOld
			tooOld = len(f.commits)
		}
		age = max(2*alike, alike+1)
		if tooOld < len(f.commits) {
			age = (alike + tooOld + 1) / 2
		}
		age = min(age, tooOld-1)
		hunks, outcome, err := f.tryVersion(looking, ctx, age)
		switch {
		case err != nil:
			return 0, nil, err
		case outcome == Passes:
			return age, hunks, nil
		case outcome == FailsAlike:
			alike = age
		default:
			tooOld = age
		}
	}
}

// likeliestFiles returns the hunks of the few most suspect files. The hunks come grouped by file.
func likeliestFiles(hunks []*hunk) (files [][]*hunk) {
	const most = 3
	for len(hunks) > 0 && len(files) < most {
		first := hunks[0]
		if first.suspicion <= 0 {
			break
		}
		end := slices.IndexFunc(hunks, func(h *hunk) bool { return h.file != first.file })
		if end < 0 {
			end = len(hunks)
		}
		files = append(files, hunks[:end])
		hunks = hunks[end:]
	}
	return files
}

// tryVersion runs the goal on the code of a commit. If that passes, it returns the hunks that it undid.
func (f *finder) tryVersion(looking, ctx context.Context, age int) ([]*hunk, Outcome, error) {
	paths := f.pathsSince(ctx, age)
	overall := FailsAlike
	f.mostFiles = max(f.mostFiles, len(paths))
	for group := range slices.Chunk(paths, filesAtOnce) {
		if err := looking.Err(); err != nil && f.runs > 0 {
			return nil, overall, err
		}
		hunks := f.hunksSince(ctx, age, group)
		outcome, err := f.try(ctx, hunks)
		if err == nil && outcome == FailsDifferently {
			overall = FailsDifferently
			hunks, outcome, err = f.tryParts(looking, ctx, hunks)
		}
		if err != nil || outcome == Passes {
			return hunks, outcome, err
		}
	}
	return nil, overall, ctx.Err()
}

// tryParts undoes parts of a version that today's tests do not fit, as when they import a new
// name. It tries each of the likeliest hunks, then each of the likeliest files, and then
// everything but the new files.
func (f *finder) tryParts(looking, ctx context.Context, all []*hunk) ([]*hunk, Outcome, error) {
	parts := slices.Concat(likeliest(all), likeliestFiles(all))
	parts = append(parts, slices.DeleteFunc(slices.Clone(all), func(h *hunk) bool { return h.added }))
	for i := 0; i < len(parts) && looking.Err() == nil; i++ {
		switch outcome, err := f.try(ctx, parts[i]); {
		case err != nil:
			return nil, outcome, err
		case outcome == Passes:
			return parts[i], outcome, nil
		}
	}
	return nil, FailsDifferently, nil
}
