package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

func logCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "log",
		Usage:       "show what agent and approve did, oldest first",
		Description: "With --json it prints the audit log's entries, one a line.\n\nExample:\n  approve log --json",
		Action:      action(s, 0, (*runner).showLog),
	}
}

func (r *runner) showLog(string) error {
	var failure error
	places := r.atEachPlace()
	for _, place := range places {
		// A failed recovery is reported only at the end, since that is when a person most
		// needs the log.
		failure = cmp.Or(failure, place.recoverOnly())
	}
	var printErr error
	screen := r.screen()
	show := func(e audit.Entry) {
		if !r.c.Bool("json") {
			screen.Line(logLine(e))
		} else if printErr == nil {
			printErr = r.printJSON(e)
		}
	}
	// A member's entries go among the root's, by their time.
	var waiting []audit.Entry
	for _, member := range places[1:] {
		failure = cmp.Or(failure, member.log.Read(func(e audit.Entry) { waiting = append(waiting, e) }))
	}
	err := places[0].log.Read(func(e audit.Entry) {
		for ; len(waiting) > 0 && waiting[0].Time.Before(e.Time); waiting = waiting[1:] {
			show(waiting[0])
		}
		show(e)
	})
	for _, e := range waiting {
		show(e)
	}
	return cmp.Or(failure, err, printErr)
}

func logLine(e audit.Entry) string {
	parts := []string{proposal.ShortID(e.Proposal), e.Tool}
	for _, name := range slices.Sorted(maps.Keys(e.Args)) {
		parts = append(parts, fmt.Sprintf("%s=%q", name, safetext.Cut(e.Args[name], 60)))
	}
	parts = append(parts, e.Status, string(e.Verdict))
	if e.Bytes > 0 {
		parts = append(parts, fmt.Sprintf("%d bytes", e.Bytes))
	}
	for _, f := range e.Files {
		parts = append(parts, fmt.Sprintf("%s %s", f.Action, f.Path))
	}
	parts = slices.DeleteFunc(append(parts, e.Detail), func(part string) bool { return part == "" })
	return fmt.Sprintf("%s  %-7s  %-11s  %s", e.Time.Local().Format(time.DateTime), e.Program, e.Event, strings.Join(parts, "  "))
}
