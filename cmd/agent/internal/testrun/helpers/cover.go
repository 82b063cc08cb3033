//go:build ignore

// Cover is given to `go test -exec`. It starts the test binary once for each
// line of SCRATCH/plan.txt that names the current package, and leaves the blocks
// that ran in SCRATCH/ID.cover. The project's own Go builds it, so it keeps to
// old APIs.
//
// Usage: cover SCRATCH ROOT TIME BINARY [ARG...]
package main

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	scratch, root, binary := os.Args[1], os.Args[2], os.Args[4]
	budget, err := time.ParseDuration(os.Args[3])
	check(err)
	plan, err := os.ReadFile(filepath.Join(scratch, "plan.txt"))
	check(err)
	here, err := os.Stat(".")
	check(err)
	deadline := time.Now().Add(budget)
	for _, line := range strings.Split(strings.TrimSpace(string(plan)), "\n") {
		fields := strings.SplitN(line, "\t", 3)
		id, dir, pattern := fields[0], fields[1], fields[2]
		left := time.Until(deadline)
		if there, err := os.Stat(filepath.Join(root, dir)); err != nil || !os.SameFile(here, there) || left <= 0 {
			continue
		}
		profile := filepath.Join(scratch, id+".cover")
		counters, err := os.MkdirTemp(scratch, "counters")
		check(err)
		args := []string{"-test.run=" + pattern, "-test.coverprofile=" + profile, "-test.timeout=" + left.String()}
		for _, arg := range os.Args[5:] {
			switch name := strings.SplitN(arg, "=", 2)[0]; name {
			case "-test.gocoverdir": // a shared one would add up the runs
				args = append(args, name+"="+counters)
			case "-test.run", "-test.coverprofile", "-test.timeout":
			default:
				args = append(args, arg)
			}
		}
		_ = exec.Command(binary, args...).Run() // the outcome is known already
		condense(profile)
	}
}

// condense drops the blocks that did not run. A test that panics leaves no profile.
func condense(profile string) {
	all, err := os.ReadFile(profile)
	if err != nil {
		return
	}
	var ran []byte
	for _, line := range bytes.SplitAfter(all, []byte("\n")) {
		if !bytes.HasSuffix(line, []byte(" 0\n")) {
			ran = append(ran, line...)
		}
	}
	check(os.WriteFile(profile, ran, 0o600))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
