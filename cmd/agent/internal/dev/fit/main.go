//go:build ignore

// This file stands apart, so that installing the programs does not install it too.
package main

import (
	"os"

	"countersign/cmd/agent/internal/dev/fit"
)

func main() {
	code := fit.Run(os.Args, os.Stdout, os.Stderr)
	os.Exit(code)
}
