package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignalled returns a context that Ctrl-C, SIGTERM or SIGHUP ends, so that a
// transaction can roll back or finish. Only a second Ctrl-C kills: a terminal
// that closes sends SIGHUP twice, by way of the shell and of the kernel.
func untilSignalled() (context.Context, context.CancelFunc) {
	endings := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stopEndings := signal.NotifyContext(context.Background(), endings...)
	ctx, stopInterrupts := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stopInterrupts)
	return ctx, stopEndings
}
