package testrun

import (
	"context"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/workspace"
)

const parseLimit = 30 * time.Second

// SyntaxError returns the first line of why a file does not parse. It returns ""
// if the file parses, or if nothing here can tell.
func (p Project) SyntaxError(ctx context.Context, executor Executor, file sandbox.File) (string, error) {
	old := ""
	text := cleanText(file.Bytes)
	if saved, err := p.Read(file.Path); err == nil {
		old = cleanText(saved.Bytes)
	}
	if why := lang.DataError(file.Path, old, text); why != "" {
		return why, nil
	}
	why, err := p.partsError(ctx, executor, file.Path, lang.Parts(file.Path, old), lang.Parts(file.Path, text))
	if why != "" || err != nil {
		return why, err
	}
	return p.parserError(ctx, executor, file)
}

func cleanText(data []byte) string {
	decoded, err := workspace.Decode(data)
	if err != nil {
		return string(data)
	}
	return decoded.String()
}

// partsError parses each changed script block or notebook cell. A part that did not
// parse before the change is skipped, so that its error does not hide a new one.
func (p Project) partsError(ctx context.Context, executor Executor, path string, old, now []spec.Part) (string, error) {
	gone := partsNotIn(now, old)
	changed := partsNotIn(old, now)
	for i, part := range changed {
		why, err := p.firstPartError(ctx, executor, path, part)
		if err != nil {
			return "", err
		}
		if why == "" {
			continue
		}
		earlier := gone // the part may be a new version of any of these
		if len(gone) == len(changed) {
			earlier = gone[i : i+1]
		}
		was, err := p.firstPartError(ctx, executor, path, earlier...)
		if was == "" || err != nil {
			return why, err
		}
	}
	return "", nil
}

// partsNotIn returns the parts whose code is in none of the others.
func partsNotIn(others, parts []spec.Part) []spec.Part {
	known := map[string]bool{}
	for _, other := range others {
		known[other.Extension+" "+other.Code] = true
	}
	return slices.DeleteFunc(slices.Clone(parts), func(part spec.Part) bool { return known[part.Extension+" "+part.Code] })
}

// firstPartError parses each part as a file of its own, beside the one that holds it.
func (p Project) firstPartError(ctx context.Context, executor Executor, path string, parts ...spec.Part) (string, error) {
	for _, part := range parts {
		file := sandbox.File{Path: path + part.Extension, Bytes: []byte(strings.Repeat("\n", part.Line-1) + part.Code)}
		why, err := p.parserError(ctx, executor, file)
		if why != "" && part.Name != "" {
			why = part.Name + ": " + why
		}
		if why != "" || err != nil {
			return strings.ReplaceAll(why, file.Path, path), err
		}
	}
	return "", nil
}

// parserError asks the first toolchain that has a parser for the file.
func (p Project) parserError(ctx context.Context, executor Executor, file sandbox.File) (string, error) {
	for _, t := range p.Toolchains {
		if t.ParseCommand == nil {
			continue
		}
		argv := t.ParseCommand(p, file.Path)
		if argv == nil {
			continue
		}
		run := (&Suite{project: p}).newRun(&Runner{}, executor, Request{Patch: []sandbox.File{file}, Timeout: parseLimit})
		if err := run.Exec(ctx, sandbox.Job{Argv: argv}); err != nil {
			return "", err
		}
		inconclusive := run.Missing != "" || run.Result.TimedOut
		if inconclusive || run.Result.ExitCode == 0 {
			return "", nil
		}
		return firstError(run.Printed()), nil
	}
	return "", nil
}
