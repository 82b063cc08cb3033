package cargo

import "countersign/cmd/agent/internal/testrun"

var (
	notDownloaded = testrun.Pattern(`--offline was specified|offline mode|but --offline|without .--offline|--offline.? flag`)
	noToolchain   = testrun.Pattern(`toolchain '[^']+' is not installed|rustup could not choose a version|(?m)^error: could not (download file|create temp file)|is not installed for the toolchain`)
	tooOld        = testrun.Pattern(`requires rustc (\d[\d.]*\d)|feature .(edition\d+). is required`)
	noProgram     = testrun.Pattern("(?m)^error: linker `([^`]+)` not found|[Ff]ailed to find tool[^\"`]*[\"`]([^\"`]+)|The (pkg-config) command could not be found|^error: could not execute process `([^` ]+)")
	noLibrary     = testrun.Pattern("The system library `([^`]+)` required by crate|Could not find directory of (OpenSSL) installation")
	noCrate       = testrun.Pattern("failed to read `([^`]+)Cargo.toml`")
)

// missing returns what a failed build lacks on this machine, with the cure, or "".
func missing(build string) string {
	if m := noCrate().FindStringSubmatch(build); m != nil {
		return "the crate in " + m[1] + " cannot be read; check it out there, or open it with sandbox.read in your config"
	}
	if m := noProgram().FindStringSubmatch(build); m != nil {
		return "the build needs " + m[1] + m[2] + m[3] + m[4] + ", which was not found; install it and put it on PATH"
	}
	if m := noLibrary().FindStringSubmatch(build); m != nil {
		return "the build needs " + m[1] + m[2] + ", which was not found; install its development package"
	}
	if m := tooOld().FindStringSubmatch(build); m != nil {
		return "the project needs Rust " + m[1] + m[2] + ", which is newer than yours; run: rustup update"
	}
	switch {
	case noToolchain().MatchString(build):
		return "the project's Rust toolchain is not installed; run: rustup toolchain install"
	case notDownloaded().MatchString(build):
		return "a crate is not downloaded; run: cargo fetch"
	}
	return ""
}
