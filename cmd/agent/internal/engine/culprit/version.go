package culprit

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/lang"
)

// maxOtherFaults is past how many versions that fail otherwise the search goes.
const maxOtherFaults = 1

// findGoodVersion returns how many commits back the goal is met, and the hunks since
// then that meet it when undone. Once looking has ended, it starts no run but the first.
//
// It goes back twice as far each time. A version at which the goal fails otherwise may
// be older than what the tests are about, so it then looks among the newer ones.
func (f *finder) findGoodVersion(looking, ctx context.Context) (age int, undone []*hunk, err error) {
	f.changed = slices.Collect(f.repository.Uncommitted(func(path string) bool { return lang.Of(path) != nil }))
	alike, tooOld := -1, len(f.commits)
	for otherFaults := 0; ; {
		if alike+1 == tooOld { // or it has a fault of its own, and an older one does not
			if otherFaults++; tooOld+1 >= len(f.commits) || otherFaults > maxOtherFaults {
				return 0, nil, nil
			}
			alike, tooOld = tooOld, len(f.commits)
		}
		if age = max(2*alike, alike+1); tooOld < len(f.commits) {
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

// tryVersion runs the goal on the code of a commit. If that passes, it returns the hunks that it undid.
func (f *finder) tryVersion(looking, ctx context.Context, age int) ([]*hunk, Outcome, error) {
	paths, overall := f.pathsSince(ctx, age), FailsAlike
	f.mostFiles = max(f.mostFiles, len(paths))
	for group := range slices.Chunk(paths, filesAtOnce) {
		if err := looking.Err(); err != nil && f.runs > 0 {
			return nil, overall, err
		}
		hunks := f.hunksSince(ctx, age, group)
		outcome, err := f.try(ctx, hunks)
		if err == nil && outcome == FailsOtherwise {
			overall = FailsOtherwise
			hunks, outcome, err = f.tryParts(looking, ctx, hunks)
		}
		if err != nil || outcome == Passes {
			return hunks, outcome, err
		}
	}
	return nil, overall, ctx.Err()
}

// tryParts is for a version that today's tests do not fit, as when they import a name
// that is new. It undoes only each of the likeliest hunks and files, and all but new files.
func (f *finder) tryParts(looking, ctx context.Context, all []*hunk) ([]*hunk, Outcome, error) {
	const mostFiles = 3
	parts := likeliest(all)
	for rest, files := all, 0; len(rest) > 0 && rest[0].suspicion > 0 && files < mostFiles; files++ {
		end := slices.IndexFunc(rest, func(h *hunk) bool { return h.file != rest[0].file })
		if end < 0 {
			end = len(rest)
		}
		parts, rest = append(parts, rest[:end]), rest[end:]
	}
	parts = append(parts, slices.DeleteFunc(slices.Clone(all), func(h *hunk) bool { return h.added }))
	for i := 0; i < len(parts) && looking.Err() == nil; i++ {
		switch outcome, err := f.try(ctx, parts[i]); {
		case err != nil:
			return nil, outcome, err
		case outcome == Passes:
			return parts[i], outcome, nil
		}
	}
	return nil, FailsOtherwise, nil
}
