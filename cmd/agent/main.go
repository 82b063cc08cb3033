// Command agent finds why a test fails and proposes a patch. It never changes
// the workspace: only approve, a separate program, can apply what it proposes.
package main

import (
	"context"
	"os"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/toolchain"
	"countersign/internal/cli"
)

func main() {
	code := run(context.Background(), cli.System(), os.Args)
	os.Exit(code)
}

func run(ctx context.Context, streams cli.Streams, args []string) int {
	if code, ok := sandbox.Child(args, toolchain.Helpers()); ok {
		return code
	}
	return cli.Report(streams.Err, "agent", cli.Run(ctx, newApp(streams), streams, args))
}

const description = `agent reads your project, runs its tests in a sandbox and proposes a patch.
It never changes a file. Review and apply its proposal with approve.

Examples:
  agent fix                        propose a tried patch for the failing tests
  agent fix --test test_total      the same, for this test alone
  agent fix --command "make lint"  the same, until this command succeeds
  agent fix "it is in the parser"  the same, with a hint
  agent fix --engine search        the same, with no model
  agent fix --bug "f(0) must be 1" write a test for the report, then fix it
  agent fix --explain              the diagnosis alone, with no patch
  agent try fix.diff               try any diff or proposal, with no model
  agent "why does test_x fail?"    ask one question
  make test | agent "why?"         ask about piped text
  agent                            talk; --continue resumes the last talk
  agent doctor                     check the set-up`

func newApp(streams cli.Streams) *urfave.App {
	action := func(do func(context.Context, *session, []string) error) urfave.ActionFunc {
		return func(c *urfave.Context) error { return withSession(c, streams, do) }
	}
	return &urfave.App{
		Name:                      "agent",
		Usage:                     "find why a test fails, and propose a patch",
		UsageText:                 "agent [flags] [QUESTION]\nagent [flags] fix [HINT]\nagent [flags] try FILE|ID\nagent [flags] doctor|mcp",
		Description:               description,
		DisableSliceFlagSeparator: true, // a test's name may have a comma in it
		Flags:                     append(cli.Flags(), flags()...),
		Action:                    action(ask),
		Commands: []*urfave.Command{
			{
				Name: "fix", Usage: "run the tests, find the cause and propose a tried patch", UsageText: "agent [flags] fix [HINT]",
				Description: "It takes every flag in \"agent --help\".\n\nExamples:\n  agent fix\n  agent fix --test test_total --test tests/cart\n  agent fix --command \"make lint\"\n  agent fix \"the rounding is wrong\"\n  agent fix --bug - < traceback.txt\n  agent fix --engine search --budget 2m\n  agent -C ../project fix --json",
				Action:      action(fixCommand),
			},
			{
				Name: "try", Usage: "try a diff or a proposal on the files as they now are, and file it", UsageText: "agent [flags] try FILE|ID",
				Description: "It needs no model, and takes --test and --command. The FILE - is standard input.\n\nExamples:\n  approve --patch > ../fix.diff     then edit it\n  agent try ../fix.diff\n  agent try 3f9c2a71 --test test_total\n  git diff main their-branch | agent try -",
				Action:      action(tryCommand),
			},
			{
				Name: "doctor", Usage: "check the server, model, speed, test command and sandbox", UsageText: "agent [flags] doctor",
				Description: "It takes every flag in \"agent --help\".\n\nExample:\n  agent doctor --model qwen3:8b",
				Action:      action(doctor),
			},
			{
				Name: "mcp", Usage: "serve the same tools over MCP on stdio", UsageText: "agent [flags] mcp",
				Description: "An editor starts this itself. Its assistant can then propose, and only approve applies.\n\nExample:\n  agent -C ~/project mcp",
				Action:      action(serveMCP),
			},
		},
	}
}
