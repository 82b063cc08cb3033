package cargo

import "countersign/cmd/agent/internal/run/testrun"

// missing returns what a failed build lacks on this machine, with the cure, or "".
func missing(build string) string {
	return testrun.Causes{
		{"failed to read `([^`]+)Cargo.toml`",
			"the crate in {} cannot be read; check it out there, or open it with sandbox.read in your config"},
		{"(?m)^error: linker `([^`]+)` not found|[Ff]ailed to find tool[^\"`]*[\"`]([^\"`]+)|The (pkg-config) command could not be found|^error: could not execute process `([^` ]+)",
			"the build needs {}, which was not found; install it and put it on PATH"},
		{"The system library `([^`]+)` required by crate|Could not find directory of (OpenSSL) installation",
			"the build needs {}, which was not found; install its development package"},
		{`requires rustc (\d[\d.]*\d)|feature .(edition\d+). is required`,
			"the project needs Rust {}, which is newer than yours; run: rustup update"},
		{`toolchain '[^']+' is not installed|rustup could not choose a version|(?m)^error: could not (download file|create temp file)|is not installed for the toolchain`,
			"the project's Rust toolchain is not installed; run: rustup toolchain install"},
		{`--offline was specified|offline mode|but --offline|without .--offline|--offline.? flag`,
			"a crate is not downloaded; run: cargo fetch"},
	}.In(build)
}
