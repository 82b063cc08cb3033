package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/cheat"
	"countersign/cmd/agent/internal/trial/effects"
	"countersign/cmd/agent/internal/trial/verdict"
)

// The calls of a comparison get about the time of a run of the tests, within these bounds.
const leastCallTime, mostCallTime = 250 * time.Millisecond, 2 * time.Second

// These many tests give their arguments to a comparison.
const maxMendedSeeds, maxOtherSeeds = 8, 24

// seeds are the tests whose arguments a comparison varies.
type seeds struct {
	suite          *testrun.Suite
	mended, others []testrun.Test
	elapsed        time.Duration // of a run that had them all
}

func (tr *trial) seedsOf(j verdict.Judgement) seeds {
	s := seeds{suite: tr.base.goalSuite(), mended: testrun.Spread(testrun.WithoutEchoes(j.Fixed), maxMendedSeeds), elapsed: j.After.Elapsed}
	groups := testrun.Groups(s.mended)
	isOther := func(t testrun.Test) bool { return s.mended == nil || slices.Contains(groups, t.Group) }
	s.others = testrun.Spread(testrun.Except(testrun.Filter(j.After.With(testrun.Pass), isOther), testrun.Among(j.Fixed)), maxOtherSeeds)
	return s
}

// A comparison is under way beside the other runs of a trial.
type comparison struct {
	cancel  context.CancelFunc
	done    chan struct{}
	finding *effects.Finding // once it is done; nil if nothing was compared
}

// startComparing begins to look for the draft's effects, as soon as it is seen to mend something.
func (tr *trial) startComparing(ctx context.Context, j verdict.Judgement) error {
	if tr.comparison != nil || !j.Promising() || tr.manner == asCure {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	c := &comparison{cancel: cancel, done: make(chan struct{})}
	tr.comparison = c
	tr.seeds = tr.seedsOf(j)
	go func() {
		defer close(c.done)
		c.finding = tr.compare(ctx, tr.runs, draft.Draft{}, tr.patch, tr.seeds)
	}()
	return nil
}

func (c *comparison) stop() {
	if c != nil {
		c.cancel()
		<-c.done
	}
}

// findCheats waits for the effects, and looks in them and in the draft's text for a way of gaming the tests.
func (tr *trial) findCheats(ctx context.Context, j verdict.Judgement) error {
	if !j.Promising() {
		return nil
	}
	if c := tr.comparison; c != nil {
		defer tr.Progress.Wait("looking at what else it changes").Done()
		<-c.done
		tr.effects = c.finding
	}
	_, fix := tr.patch.SplitTests()
	suspect := cheat.Patch{Effects: tr.effects, Mended: testrun.Filter(j.Before.OwnFailures(), testrun.Among(j.Fixed))}
	suspect.Mended = append(suspect.Mended, j.Added...)
	suspect.Sources = sourcesOf(draft.Draft{}, fix)
	suspect.Read = func(path string) string {
		file, _ := tr.patch.Open(tr.Project.Workspace, path)
		return file.NewText
	}
	tr.run.Games = cheat.Find(suspect)
	return ctx.Err()
}

// Compare finds the calls on which a draft differs from one that has had its trial. The tried
// one is the later in each effect. It returns nil if they cannot be compared.
func (t *Tester) Compare(ctx context.Context, other draft.Draft, tried *TriedPatch) *effects.Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.Progress.Wait("comparing the patches that pass").Done()
	return t.compare(ctx, t.runs, other, tried.Draft, tried.seeds)
}

// sourcesOf returns the files, other than tests, in which two drafts differ.
func sourcesOf(before, after draft.Draft) (sources []effects.Source) {
	textIn := func(patch draft.Draft, f draft.File) string {
		if i := slices.IndexFunc(patch.Files(), func(other draft.File) bool { return other.Path == f.Path }); i >= 0 {
			return patch.Files()[i].NewText
		}
		return f.OldText
	}
	for _, f := range after.Over(before).Files() {
		if s := (effects.Source{Path: f.Path, Old: textIn(before, f), New: textIn(after, f)}); s.Old != s.New && !lang.IsTest(f.Path) {
			sources = append(sources, s)
		}
	}
	return sources
}

// compare returns nil if nothing could be compared. The verdict stands whatever goes wrong here.
func (t *Tester) compare(ctx context.Context, r *runs, before, after draft.Draft, from seeds) *effects.Finding {
	const slack = 5 * time.Second
	plan := effects.NewPlan(sourcesOf(before, after), from.mended != nil && len(before.Files()) == 0)
	if plan == nil || from.suite == nil {
		return nil
	}
	probed := after
	for path, text := range plan.Probed {
		file, err := probed.Open(t.Project.Workspace, path)
		if err == nil {
			probed, err = probed.Rewrite(file, text)
		}
		if err != nil {
			return nil
		}
	}
	callTime := min(max(from.elapsed, leastCallTime), mostCallTime)
	req := r.request(job{patch: probed, only: slices.Concat(from.mended, from.others), limit: 2*(from.elapsed+callTime) + slack})
	req.Compare = plan.ForHelper(callTime, testrun.Keys(from.mended))
	report, err := from.suite.Run(ctx, isolatedExecutor{t.Box}, req)
	if err != nil {
		return nil
	}
	passed := t.Box.PassedValues()
	// A value may hold the path of the run's own view, and travels with the proposal.
	return plan.Read([]byte(t.portable(string(report.Compared))), func(text string) bool { return holdsSecret(text, passed) })
}

type isolatedExecutor struct{ box Box }

func (e isolatedExecutor) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return e.box.Isolated(ctx, job)
}

// keyText matches a line of a key. Tests may read one that is their fixture, though nobody is shown it.
var keyText = testrun.Pattern(`private key|[a-z0-9+/]{40}`)

// holdsSecret reports whether a text has a key, or a piece of a variable that the user lets the tests see.
func holdsSecret(text string, passed []string) bool {
	const piece = 8
	text = strings.ToLower(text)
	for _, value := range passed {
		for at := 0; at+piece <= len(value); at++ {
			if strings.Contains(text, strings.ToLower(value[at:at+piece])) {
				return true
			}
		}
	}
	return keyText().MatchString(text)
}
