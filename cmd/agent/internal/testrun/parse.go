package testrun

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"time"

	"countersign/cmd/agent/internal/sandbox"
)

const parseLimit = 30 * time.Second

// SyntaxError returns the first line of why a file does not parse. It returns ""
// if the file parses, or if nothing here can tell.
func (p Project) SyntaxError(ctx context.Context, executor Executor, file sandbox.File) (string, error) {
	if path.Ext(file.Path) == ".json" {
		return jsonError(file.Bytes), nil
	}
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
		if run.Missing != "" || run.Result.TimedOut || run.Result.ExitCode == 0 {
			return "", nil
		}
		return firstError(run.Printed()), nil
	}
	return "", nil
}

func jsonError(data []byte) string {
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), new(json.RawMessage)); err != nil {
		return err.Error()
	}
	return ""
}
