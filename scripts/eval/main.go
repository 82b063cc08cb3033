// Eval measures Countersign from outside, as a user would drive it. It imports
// none of the product's code, so a fault there cannot flatter a score.
//
// It is not a sandbox: to judge a patch it runs the patched project's tests with
// the plain command and the user's own rights.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `usage: go run ./scripts/eval COMMAND [flags]

  run     let each engine repair each case, and judge its patch
  table   print the results that run has kept so far
  locate  count how often agent's first request holds the place to change
  oracle  reply with the maintainers' own function, and count the verdicts of passes
  list    name the selected cases
  inject  write cases: standard-library packages with one random fault each
  check   verify that each case fails as it is, and passes with its fix

COMMAND -h lists the flags.
`

// errUsage is a mistake on the command line that has been reported already.
var errUsage = errors.New("wrong usage")

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	commands := map[string]func(context.Context, *flag.FlagSet, []string, io.Writer) error{
		"run":    runCommand,
		"table":  tableCommand,
		"locate": locateCommand,
		"oracle": oracleCommand,
		"list":   listCommand,
		"inject": injectCommand,
		"check":  checkCommand,
	}
	if len(args) == 0 || commands[args[0]] == nil {
		fmt.Fprint(stderr, usage)
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	flags := flag.NewFlagSet("eval "+args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	switch err := commands[args[0]](ctx, flags, args[1:], stdout); {
	case ctx.Err() != nil:
		return 130
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, errUsage):
		return 2
	default:
		fmt.Fprintln(stderr, "eval: error:", err)
		return 1
	}
}

func parse(flags *flag.FlagSet, args []string) error {
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return err
	case err != nil:
		return errUsage
	case flags.NArg() > 0:
		return misuse(flags, "unexpected argument %q: every setting is a flag", flags.Arg(0))
	}
	return nil
}

func misuse(flags *flag.FlagSet, format string, args ...any) error {
	fmt.Fprintf(flags.Output(), format+"\n", args...)
	flags.Usage()
	return errUsage
}
