package golang

import (
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// missing returns what a failed build lacks on this machine, with the cure, or "".
func (cmd command) missing(build string) string {
	goCommand := strings.Join(cmd.goCommand(), " ")
	return testrun.Causes{
		{`replacement directory (.+) does not exist|\(replaced by (.+)\): reading .*go\.mod|cannot load module (.+) listed in go\.work`,
			"the Go module in {} cannot be read; check it out there, or open it with sandbox.read in your config"},
		{`C compiler "([^"]+)" not found`,
			"cgo needs {}, which was not found; install it and put it on PATH"},
		{`Package '?([\w.+-]+)'?,? (?:was not found in the pkg-config|required by .* not found)|exec: "(pkg-config)"`,
			"cgo needs {}, which was not found; install its development package"},
		{`toolchain not available|requires go >= \S+|go: download go\S+`,
			"the project needs a Go toolchain that is not downloaded; install it, or run once: " + goCommand + " version"},
		{`(?m)^go: (?:downloading (\S+)|(\S+)@\S+: (?:.*read-only|missing go.sum entry))|providing package (\S+)`,
			"the Go module {} is not downloaded; run: " + goCommand + " mod download all"},
		{`disabled by GOPROXY=off|missing go.sum entry`,
			"a Go module is not downloaded; run: " + goCommand + " mod download all"},
		{`inconsistent vendoring`,
			"the vendor folder does not match go.mod; run: " + goCommand + " mod vendor"},
		{`updates to go.mod needed`,
			"go.mod is out of date; run: " + goCommand + " mod tidy"},
	}.In(build)
}
