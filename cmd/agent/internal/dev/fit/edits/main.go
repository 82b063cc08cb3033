//go:build ignore

// This file stands apart, so that installing the programs does not install it too.
package main

import (
	"os"

	"countersign/cmd/agent/internal/dev/fit/edits"
)

func main() {
	code := edits.Run(os.Args[1:], os.Stdout, os.Stderr)
	os.Exit(code)
}
