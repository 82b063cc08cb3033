package main

import (
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
	"countersign/internal/config"
)

// usage marks err as a mistake in the command line or the config, unless it has an exit code already.
func usage(err error) error {
	if _, known := errors.AsType[*cli.Exit](err); known || err == nil {
		return err
	}
	return &cli.Exit{Code: cli.Usage, Err: err}
}

// explain gives err its exit code and its hint, which may name the model.
func explain(link *modelLink, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if _, known := errors.AsType[*cli.Exit](err); known {
		return err
	}
	exit := &cli.Exit{Code: cli.Missing, Err: err}
	openAI := link.provider == "openai"
	unknown, isUnknownTest := errors.AsType[*trial.UnknownTestError](err)
	switch {
	case isUnknownTest && unknown.ByExitCode:
		exit.Code = cli.Usage
		exit.Hint = "these tests are known only by their command's exit code; give --command a command that runs the one you mean"
	case isUnknownTest:
		exit.Code = cli.Usage
	case errors.Is(err, testrun.ErrNoSuite) && link.goal.Named():
		exit.Code = cli.Usage
	case errors.Is(err, fix.ErrNoExample):
		exit.Code = cli.NotAchieved
		exit.Hint = `write a first test yourself, and run "agent fix"`
	case errors.Is(err, fix.ErrSuiteBroken):
		exit.Code = cli.NotAchieved
		exit.Hint = `mend that first, with "agent fix"`
	case errors.Is(err, model.ErrNoServer) && link.bug != "":
		exit.Hint = "--bug needs a model to write the test; start the server, or correct --host"
	case errors.Is(err, testrun.ErrNoSuite):
		exit.Code = cli.NotAchieved
		exit.Hint = `or say what is wrong: agent fix "..."`
	case errors.Is(err, trial.ErrTooSlow):
		exit.Hint = "raise test.timeout in " + config.FileName + ", or name the test to fix with --test"
	case errors.Is(err, trial.ErrWithheld), errors.Is(err, fix.ErrSkipped), errors.Is(err, fix.ErrSetUp):
	case errors.Is(err, trial.ErrMissing) && link.goal.Command != nil:
		exit.Hint = "install it, or correct --command"
	case errors.Is(err, model.ErrNoServer) && openAI:
		exit.Hint = `start it or correct --host, or run "agent fix --engine search", which works without one`
	case errors.Is(err, model.ErrNoServer):
		exit.Hint = `start it with "ollama serve", or run "agent fix --engine search", which works without one`
	case errors.Is(err, model.ErrNoModel) && openAI:
		exit.Hint = "name one that it serves with --model"
	case errors.Is(err, model.ErrNoModel):
		exit.Hint = fmt.Sprintf(`get it with "ollama pull %s", or name another with --model`, link.model.Model)
	case errors.Is(err, model.ErrNoTools):
		exit.Hint = fmt.Sprintf(`choose one that can, such as --model %s, or run "agent fix", which needs no tools`, defaultModel)
	case errors.Is(err, model.ErrDenied) && openAI:
		exit.Hint = "name the server with --host, and put a valid key in the environment variable " + link.keyVariable
	case errors.Is(err, model.ErrDenied):
		exit.Hint = `sign in with "ollama signin", or name a local model with --model`
	case errors.Is(err, model.ErrStalled):
		exit.Hint = "restart the server or use a smaller model; on a slow machine, raise stall_timeout in " + config.UserPath()
	case errors.Is(err, model.ErrCutShort):
		exit.Hint = "try again; if it recurs, look in the server's log, as it may be out of memory"
	case errors.Is(err, model.ErrServer):
		exit.Hint = `look in the server's log, and run "agent doctor" to check --host and --provider`
	case errors.Is(err, trial.ErrMissing):
		exit.Hint = "install it, or name another command under test.command in " + config.FileName
	case errors.Is(err, trial.ErrNoConsent), errors.Is(err, fix.ErrOutdated), errors.Is(err, trial.ErrMoved):
		exit.Code = cli.Refused
	case errors.Is(err, model.ErrTooLong):
		exit.Code = cli.NotAchieved
		exit.Hint = "ask for less at a time, or set context in " + config.UserPath() + " to what the server allows"
	case errors.Is(err, chat.ErrOutOfRoom):
		exit.Code = cli.NotAchieved
		exit.Hint = link.betterModel() + ", or raise context in " + config.UserPath()
	case errors.Is(err, chat.ErrStuck), errors.Is(err, model.ErrRepeating):
		exit.Code = cli.NotAchieved
		exit.Hint = `ask a narrower question, use a larger model, or run "agent fix"`
	default:
		exit.Code = cli.NotAchieved
	}
	return exit
}
