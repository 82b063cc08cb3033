package cargo

import "countersign/cmd/agent/internal/run/testrun"

func checks(p testrun.Project) []testrun.Check {
	return p.InUse(
		testrun.Checker{Name: "clippy", Command: "cargo clippy --offline -- -D warnings", Files: "clippy.toml .clippy.toml", Sections: map[string]string{"Cargo.toml": "lints.clippy"}},
		testrun.Checker{Name: "rustfmt", Command: "cargo fmt --check", Files: "rustfmt.toml .rustfmt.toml"},
	)
}
