// Package toolchain lists the toolchains. All that is known of one is in its own
// folder.
package toolchain

import (
	"maps"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/cargo"
	"countersign/cmd/agent/internal/run/toolchain/cmake"
	"countersign/cmd/agent/internal/run/toolchain/generic"
	"countersign/cmd/agent/internal/run/toolchain/golang"
	"countersign/cmd/agent/internal/run/toolchain/gradle"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
	"countersign/cmd/agent/internal/run/toolchain/maven"
	"countersign/cmd/agent/internal/run/toolchain/node"
	"countersign/cmd/agent/internal/run/toolchain/python"
)

// All returns the toolchains in the order of detection. Those that need no
// project file come last.
func All() []testrun.Toolchain {
	return []testrun.Toolchain{
		golang.Toolchain(),
		cargo.Toolchain(),
		maven.Toolchain(),
		gradle.Toolchain(),
		cmake.Toolchain(),
		node.Toolchain(),
		python.Toolchain(),
		golang.BelowRoot(),
		jvm.Toolchain(),
		generic.Toolchain(),
	}
}

// Needs returns what each must have in the sandbox.
func Needs(home string) (needs []sandbox.Needs) {
	for _, t := range All() {
		if t.Needs != nil {
			needs = append(needs, t.Needs(home))
		}
	}
	return needs
}

// Helpers returns the parts of this program that their runs start.
func Helpers() map[string]sandbox.Helper {
	helpers := map[string]sandbox.Helper{}
	for _, t := range All() {
		maps.Copy(helpers, t.Helpers)
	}
	return helpers
}
