// Package cli is the command-line behaviour that agent and approve share: the
// common flags, flags in any position, exit codes and the look of an error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// Flags returns the flags that both programs take.
func Flags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{Name: "workspace", Aliases: []string{"C"}, Usage: "work in `DIR` (default: the nearest project folder)"},
		&urfave.StringFlag{Name: "state-dir", EnvVars: []string{"COUNTERSIGN_STATE_DIR"}, Usage: "keep proposals and logs in `DIR`, outside the workspace"},
		&urfave.BoolFlag{Name: "json", Usage: "print machine output on stdout", DisableDefaultText: true},
		&urfave.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true},
	}
}

// Run runs app on args, whose first is the program's name. Flags may stand before or
// after a command or an argument. An action gets its arguments from Args. A mistake in
// the flags is an *Exit with the code Usage. If s came from NewStreams, a failed write
// to s.Out cancels the action and is returned as an error.
func Run(ctx context.Context, app *urfave.App, s Streams, args []string) error {
	flags, positional, err := arrangeArgs(app, args[1:])
	if err != nil {
		return &Exit{Code: Usage, Err: err, Hint: fmt.Sprintf("run %q", app.Name+" --help")}
	}
	usageError := func(c *urfave.Context, err error, _ bool) error {
		return &Exit{Code: Usage, Err: err, Hint: fmt.Sprintf("run %q", c.Command.HelpName+" --help")}
	}
	app.Reader = s.In
	app.Writer = s.Out
	app.ErrWriter = s.Err
	app.HelpName = app.Name
	app.HideHelpCommand = true
	app.HideVersion = true
	app.Metadata = map[string]any{"args": positional}
	app.OnUsageError = usageError
	app.ExitErrHandler = func(*urfave.Context, error) {} // the default one calls os.Exit
	app.Before = func(c *urfave.Context) error {
		if !c.Bool("version") {
			return nil
		}
		fmt.Fprintln(s.Out, app.Name, Version())
		return &Exit{Code: Done}
	}
	for _, command := range app.Commands {
		command.OnUsageError = usageError
		command.HideHelpCommand = true
	}
	return watchOutput(ctx, s.Out, func(ctx context.Context) error {
		return app.RunContext(ctx, append([]string{app.Name}, flags...))
	})
}

// Args returns the arguments that are neither flags nor the command's name.
func Args(c *urfave.Context) []string {
	args, _ := c.App.Metadata["args"].([]string)
	return args
}

// arrangeArgs puts the program's flags first, then the command, then its flags,
// which is the only order that urfave/cli reads. It keeps the arguments apart,
// so that none is taken for a command.
func arrangeArgs(app *urfave.App, args []string) (flags, positional []string, err error) {
	allFlags := slices.Clone(app.Flags)
	for _, command := range app.Commands {
		allFlags = append(allFlags, command.Flags...)
	}
	var command, commandFlags []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			positional = append(positional, args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			isFirstWord := command == nil && positional == nil
			if isFirstWord && app.Command(arg) != nil {
				command = []string{arg}
			} else {
				positional = append(positional, arg)
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		words := []string{arg}
		if takesValue(findFlag(allFlags, name)) && !hasValue {
			i++
			if i == len(args) {
				return nil, nil, errors.New(arg + " needs a value")
			}
			words = append(words, args[i])
		}
		if findFlag(app.Flags, name) != nil {
			flags = append(flags, words...)
		} else {
			commandFlags = append(commandFlags, words...)
		}
	}
	return slices.Concat(flags, command, commandFlags), positional, nil
}

func takesValue(flag urfave.Flag) bool {
	described, ok := flag.(urfave.DocGenerationFlag)
	return ok && described.TakesValue()
}

func findFlag(flags []urfave.Flag, name string) urfave.Flag {
	for _, f := range flags {
		if slices.Contains(f.Names(), name) {
			return f
		}
	}
	return nil
}

// Version returns the program's version, from its build information.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" {
		return "(devel)"
	}
	return info.Main.Version
}
