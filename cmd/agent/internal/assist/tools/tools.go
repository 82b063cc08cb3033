// Package tools is everything that a model can do: list, read, search, see what has changed,
// run the tests, propose a patch and, if the user turned that on, look at the web.
//
// No tool writes to the workspace, runs a command of the model's choosing or
// approves anything. Each call is in the audit log before it runs. A bad call
// gets an error that says what to do next, and never ends the program.
package tools

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/web"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/safetext"
	"countersign/workspace"
)

// Limits of what a tool returns.
const (
	MaxResult     = 20000 // characters
	maxEntries    = 200   // of a listing or a search
	maxTestOutput = 12000
	maxEdits      = 1000 // of one call
	maxCalls      = 256  // of one reply: a proposal's 200 files fit
)

// A Toolbox runs the calls of one conversation, one reply at a time. Calls that run
// no tests may go on beside that.
type Toolbox struct {
	Workspace  *workspace.Workspace
	Tester     Tester
	Guard      *trial.Guard
	Proposer   Proposer
	Locator    Locator
	Audit      audit.Log
	Progress   progress.Stream
	Fetcher    *web.Fetcher // nil unless web_fetch is on
	Searcher   Searcher     // nil unless web_search is on
	HasHistory bool         // the workspace lies in a git repository
	Limit      int          // characters of one result

	base      draft.Draft // the draft that patches build on; empty in a conversation
	forEngine bool        // its model is kept from the arguments for drafts
}

// Offering returns a toolbox for an engine. Its patches build on base, and go to submit.
func (b Toolbox) Offering(base draft.Draft, submit func(context.Context, draft.Draft) (*trial.TriedPatch, error)) *Toolbox {
	b.base = base
	b.forEngine = true
	b.Proposer = offering{b.Proposer, submit}
	return &b
}

type offering struct {
	Proposer
	submit func(context.Context, draft.Draft) (*trial.TriedPatch, error)
}

func (o offering) Submit(ctx context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	return o.submit(ctx, patch)
}

// A Tester runs the tests.
type Tester interface {
	Scopes() []string
	Run(ctx context.Context, scope, name string) (*testrun.Report, error)
	RunDraft(ctx context.Context, patch draft.Draft, scope, name string) (*testrun.Report, error)
	Flaky() []string
	ExplainDenial(*testrun.Report) string
}

// A Proposer tries a draft and files it.
type Proposer interface {
	Submit(context.Context, draft.Draft) (*trial.TriedPatch, error)
	SubmitUntried(context.Context, draft.Draft) (*trial.TriedPatch, error)
	// PendingDraft returns the draft of the proposal whose ID starts so, or of the caller's own if that is "".
	PendingDraft(id string) (draft.Draft, error)
	LatestDraft() (draft.Draft, error)
	Adopt(id string)
}

// Effects are what a call of a tool may do, beyond reading the workspace.
type Effects struct {
	RunsTests bool
	Proposes  bool
	Online    bool
}

type tool struct {
	name, description string
	label             string // of its line on the console
	params            []param
	returns           []param // the fields of a result, beside those that any may have
	effects           Effects
	run               func(context.Context, args) (result, error)
}

// A result is what a tool returns: a line for the console, and the fields for
// the model.
type result struct {
	line   string
	fields fields
}

type fields = map[string]any

// A Result is the JSON object that answers one call.
type Result struct {
	JSON   string
	Failed bool
	Tried  *trial.TriedPatch // of a call that proposed
}

// all returns the tools, always in one order, so that a server's cache holds.
func (b *Toolbox) all() []tool {
	all := []tool{b.listFiles(), b.readFile(), b.searchFiles(), b.runTests(), b.proposePatch()}
	if b.HasHistory {
		all = append(all, b.readHistory())
	}
	if b.Fetcher != nil {
		all = append(all, b.webFetch())
	}
	if b.Searcher != nil {
		all = append(all, b.webSearch())
	}
	for i := range all {
		all[i].params = slices.DeleteFunc(all[i].params, func(p param) bool { return p.forDrafts && b.forEngine })
	}
	return all
}

// Specs describes all the tools.
func (b *Toolbox) Specs() (specs []model.Spec) {
	for _, t := range b.all() {
		specs = append(specs, model.Spec{Name: t.name, Description: t.description, Parameters: schema(t.params)})
	}
	return specs
}

// BriefSpecs describes the named tools, or all of them if none is named, without the arguments for drafts.
func (b Toolbox) BriefSpecs(names ...string) []model.Spec {
	b.forEngine = true
	return slices.DeleteFunc(b.Specs(), func(spec model.Spec) bool { return names != nil && !slices.Contains(names, spec.Name) })
}

// ResultSchema returns the JSON schema of the named tool's results.
func (b *Toolbox) ResultSchema(name string) json.RawMessage {
	t, _ := b.find(name)
	fields := slices.Concat(t.returns, []param{{name: "note", kind: text}, {name: "error_message", kind: text}})
	for i := range fields {
		fields[i].optional = true
	}
	return schema(append([]param{{name: "status", kind: text, choices: []string{"success", "error"}}}, fields...))
}

// Effects returns the effects of the named tool.
func (b *Toolbox) Effects(name string) Effects {
	t, _ := b.find(name)
	return t.effects
}

func (b *Toolbox) find(name string) (tool, error) {
	var names []string
	for _, t := range b.all() {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return tool{label: "call"}, advice.With(fmt.Errorf("there is no tool %q", safetext.Cut(name, 60)), "the tools are %s, and only the user can apply a patch", strings.Join(names, ", "))
}

// A job is one call on its way.
type job struct {
	id, name string
	tool     tool
	args     args
	result   result
	tried    *trial.TriedPatch
	err      error

	extendsNothing bool
}

// Run runs the calls of one reply, and returns their results in the same order.
// Reads run together, and the patches form one proposal. It fails only if ctx
// ends or the audit log cannot be written.
func (b *Toolbox) Run(ctx context.Context, calls []model.Call) ([]Result, error) {
	jobs := make([]*job, len(calls))
	for i, call := range calls {
		j := &job{id: rand.Text()[:10], name: call.Name}
		if j.tool, j.err = b.find(call.Name); j.err == nil {
			j.args, j.err = parse(j.tool, call.Arguments)
		}
		if i >= maxCalls {
			j.err = fmt.Errorf("one reply may make at most %d calls", maxCalls)
		}
		if err := b.Audit.Write(audit.Entry{Event: "tool_call", Call: j.id, Tool: j.name, Args: logged(j, call.Arguments)}); err != nil {
			return nil, err
		}
		jobs[i] = j
	}
	// A patch rests on what the model knew when it wrote it, not on the reads
	// that it asked for in the same reply.
	patches := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.tool.effects.Proposes })
	patch, ready := b.patch(ctx, patches)
	b.runReads(ctx, jobs)
	results := make([]Result, len(jobs))
	for i, j := range jobs {
		switch {
		case j.err != nil || j.tool.effects == Effects{}:
		case !j.tool.effects.Proposes:
			j.do(ctx)
		case ready && j == patches[0]:
			b.propose(ctx, patch, patches)
		}
		var err error
		if results[i], err = b.finish(ctx, j); err != nil {
			return nil, err
		}
	}
	return results, ctx.Err()
}

func (b *Toolbox) runReads(ctx context.Context, jobs []*job) {
	defer b.Progress.Wait("reading").Done()
	var reads errgroup.Group
	reads.SetLimit(4) // each may hold a whole file
	for _, j := range jobs {
		if j.err == nil && j.tool.effects == (Effects{}) {
			reads.Go(func() error {
				j.do(ctx)
				return nil
			})
		}
	}
	_ = reads.Wait() // each job keeps its own error
}

func (j *job) do(ctx context.Context) {
	j.err = recovering(func() (err error) {
		j.result, err = j.tool.run(ctx, j.args)
		return err
	})
}

// recovering turns a panic into an error, so that a fault in one tool costs the
// user no more than one call.
func recovering(run func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = advice.With(fmt.Errorf("the tool failed inside (%v)", r), "try another way")
		}
	}()
	return run()
}

// finish shows and logs a call's outcome, and returns it for the model.
func (b *Toolbox) finish(ctx context.Context, j *job) (Result, error) {
	entry := audit.Entry{Event: "tool_result", Call: j.id, Tool: j.name, Status: "success"}
	if j.err != nil {
		entry.Status = "error"
		entry.Detail = j.err.Error()
		j.result = result{"error: " + safetext.Cut(advice.Cause(j.err), 200), fields{"error_message": safetext.Cut(j.err.Error(), b.Limit)}}
	}
	if errors.Is(j.err, workspace.ErrRefused) {
		entry.Status = "refused"
	}
	if j.result.line != "" && ctx.Err() == nil {
		b.Progress.Step(j.tool.label, j.result.line)
	}
	text := encode(j.err != nil, j.result.fields)
	entry.Bytes = len(text)
	return Result{JSON: text, Failed: j.err != nil, Tried: j.tried}, b.Audit.Write(entry)
}

// encode puts the status first, where a model looks for it.
func encode(failed bool, f fields) string {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false) // a model would copy \u003c into its patch
	if err := enc.Encode(f); err != nil {
		panic(err) // the tools' fields are plain values
	}
	status := "success"
	if failed {
		status = "error"
	}
	return fmt.Sprintf(`{"status":%q,%s`, status, bytes.TrimSpace(buf.Bytes()[1:]))
}

// Failure returns the result for a call that was not run.
func Failure(message string) string { return encode(true, fields{"error_message": message}) }

// TriedIn returns the patch that a reply's calls led to, or nil.
func TriedIn(results []Result) *trial.TriedPatch {
	for _, result := range results {
		if result.Tried != nil {
			return result.Tried
		}
	}
	return nil
}
