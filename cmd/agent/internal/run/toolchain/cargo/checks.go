package cargo

import "countersign/cmd/agent/internal/run/testrun"

func checks(p testrun.Project) []testrun.Check {
	return p.InUse(
		testrun.Checker{
			Name: "clippy", Command: "cargo clippy --offline -- -D warnings", Files: "clippy.toml .clippy.toml",
			Tables: map[string]string{manifest: "lints.clippy workspace.lints.clippy"},
		},
		testrun.Checker{Name: "rustfmt", Command: "cargo fmt --check", Files: "rustfmt.toml .rustfmt.toml"},
	)
}
