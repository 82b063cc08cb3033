package ranking

import (
	"context"
	"crypto/sha256"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// A fault that breaks more of the sample than this would not have been released.
const mostBroken = 8

// inject tries faults in code that the passing tests run, and returns those that
// make a few of them fail.
func (p project) inject(ctx context.Context, passing []testrun.Test, seed string, tries int) (faults []fault, err error) {
	rng := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	reach := map[testrun.Place][]testrun.Test{}
	for _, t := range passing {
		for path, lines := range t.Lines {
			for _, n := range lines {
				if place := (testrun.Place{Path: path, Line: n}); !lang.IsTest(path) {
					reach[place] = append(reach[place], t)
				}
			}
		}
	}
	places := slices.SortedFunc(maps.Keys(reach), func(a, b testrun.Place) int { return strings.Compare(a.String(), b.String()) })
	rng.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	for _, place := range places {
		if tries == 0 {
			break
		}
		read, err := p.ws.Read(place.Path)
		if err != nil {
			return nil, err
		}
		file := lang.Parse(place.Path, string(read.Bytes))
		inFunction := file != nil && file.FuncAt(place.Line) != nil
		if !inFunction || len(reach[place]) > 3*mostBroken {
			continue
		}
		spoil := dropBranch
		if tries%3 == 0 {
			spoil = changeToken
		}
		f, ok := spoil(file, place.Line, rng)
		if !ok {
			continue
		}
		tries--
		goal := reach[place][rng.IntN(len(reach[place]))]
		if ok, err = p.show(ctx, &f, goal); err != nil {
			return nil, err
		} else if ok {
			faults = append(faults, f)
		}
	}
	return faults, nil
}

// dropBranch takes out the "if" statement that holds a line, as if nobody had
// thought of that case.
func dropBranch(file *syntax.File, line int, _ *rand.Rand) (fault, bool) {
	const longest = 12
	first := file.OnLine(line)
	branch := file.NodeAt(first.Lo).Enclosing(syntax.If, syntax.Function)
	if first.Size() == 0 || !branch.Is(syntax.If) {
		return fault{}, false
	}
	if !branch.IsStatement() || len(branch.Parent.Kids) == 1 {
		return fault{}, false
	}
	shortGuard := branch.Kid(syntax.Sequel) == nil && branch.EndLine()-branch.Line() <= longest
	if !shortGuard || !branch.Kid(syntax.Body).Has(first.Lo) {
		return fault{}, false
	}
	f := fault{Path: file.Path, Patched: map[string]string{file.Path: file.Text[:file.LineStart(branch.Lo)] + file.Text[file.LineEnd(branch.Hi-1):]}}
	if before := branch.Sibling(-1); before != nil {
		f.Lines = append(f.Lines, before.Line(), before.EndLine())
	}
	if after := branch.Sibling(1); after != nil {
		f.Lines = append(f.Lines, after.Line()-(branch.EndLine()-branch.Line()+1))
	}
	return f, true
}

// changeToken makes one of the edits that the search knows, by their priors.
func changeToken(file *syntax.File, line int, rng *rand.Rand) (fault, bool) {
	var best mutate.Edit
	highest := 0.0
	for _, e := range mutate.NewGenerator(&testrun.Report{}, mutate.Fitted()).Edits(file, line) {
		if draw := e.Prior / rng.ExpFloat64(); draw > highest && !strings.Contains(e.Text+file.Text[e.Start:e.End], "\n") {
			best, highest = e, draw
		}
	}
	return fault{Path: file.Path, Lines: []int{line}, Patched: map[string]string{file.Path: best.Apply(file.Text)}}, highest > 0
}

// show runs a test with a fault in place, and reports whether the fault is fit to learn from.
func (p project) show(ctx context.Context, f *fault, goal testrun.Test) (bool, error) {
	req := testrun.Request{Only: []testrun.Test{goal}, Timeout: time.Minute}
	for path, text := range f.Patched {
		req.Patch = append(req.Patch, sandbox.File{Path: path, Bytes: []byte(text)})
	}
	ran, err := p.suite.TraceOnly(ctx, p.box, req, tracing())
	if err != nil {
		return false, err
	}
	all := &testrun.Report{Tests: slices.Collect(maps.Values(ran))}
	if ran[goal.Name].Outcome != testrun.Fail || all.Count(testrun.Fail) > mostBroken {
		return false, nil
	}
	report := &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{ran[goal.Name]}}
	if ran[goal.Name].Message == "" { // some runners' traces have no messages
		if report, err = p.suite.Run(ctx, p.box, req); err != nil {
			return false, err
		}
	}
	f.Report, f.Sample = ran.AddTo(report.Keep(func(t testrun.Test) bool { return t.Name == goal.Name }))
	return f.Report.Count(testrun.Fail) > 0, nil
}
