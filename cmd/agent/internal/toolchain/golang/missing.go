package golang

import (
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

var (
	notDownloaded = testrun.Pattern(`(?m)^go: (downloading |\S+@\S+: .*read-only)|disabled by GOPROXY=off|missing go.sum entry`)
	tooOld        = testrun.Pattern(`toolchain not available|requires go >= \S+|go: download go\S+`)
	noCompiler    = testrun.Pattern(`C compiler "([^"]+)" not found`)
	noLibrary     = testrun.Pattern(`Package '?([\w.+-]+)'?,? (?:was not found in the pkg-config|required by .* not found)|exec: "(pkg-config)"`)
	noReplacement = testrun.Pattern(`replacement directory (.+) does not exist|\(replaced by (.+)\): reading .*go\.mod|cannot load module (.+) listed in go\.work`)
)

// missing returns what a failed build lacks on this machine, with the cure, or "".
func (cmd command) missing(build string) string {
	goCommand := strings.Join(cmd.goCommand(), " ")
	if m := noReplacement().FindStringSubmatch(build); m != nil {
		return "the Go module in " + m[1] + m[2] + m[3] + " cannot be read; check it out there, or open it with sandbox.read in your config"
	}
	if m := noCompiler().FindStringSubmatch(build); m != nil {
		return "cgo needs " + m[1] + ", which was not found; install it and put it on PATH"
	}
	if m := noLibrary().FindStringSubmatch(build); m != nil {
		return "cgo needs " + m[1] + m[2] + ", which was not found; install its development package"
	}
	switch {
	case tooOld().MatchString(build):
		return "the project needs a Go toolchain that is not downloaded; install it, or run once: " + goCommand + " version"
	case notDownloaded().MatchString(build):
		return "a Go module is not downloaded; run: " + goCommand + " mod download all"
	case strings.Contains(build, "inconsistent vendoring"):
		return "the vendor folder does not match go.mod; run: " + goCommand + " mod vendor"
	case strings.Contains(build, "updates to go.mod needed"):
		return "go.mod is out of date; run: " + goCommand + " mod tidy"
	}
	return ""
}
