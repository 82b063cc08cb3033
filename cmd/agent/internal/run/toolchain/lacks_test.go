package toolchain

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestWhatABuildLacksIsNamedWithItsCure(t *testing.T) {
	const (
		goTest = "package m\nimport _ \"example.invalid/x\"\n"
		goMod  = "module m\ngo 1.22\nrequire example.invalid/x v1.0.0\n"
		crate  = "[package]\nname = \"m\"\nversion = \"0.1.0\"\n"
	)
	for _, c := range []struct {
		tool, want string
		files      files
	}{
		{"go", "run: go mod download", files{"go.mod": goMod, "a_test.go": goTest}},
		{"go", "module in ../absent cannot be read", files{"go.mod": goMod + "replace example.invalid/x => ../absent\n", "a_test.go": goTest}},
		{"go", "Go toolchain that is not downloaded", files{"go.mod": "module m\ngo 1.999.0\n", "a_test.go": "package m"}},
		{"cargo", "run: cargo fetch", files{"Cargo.toml": crate + "[dependencies]\nno-such-crate-here = \"1\"\n", "src/lib.rs": ""}},
		{"cargo", "cannot be read", files{"Cargo.toml": crate + "[dependencies]\nx = { path = \"../absent\" }\n", "src/lib.rs": ""}},
		{"cargo", "needs Rust 1.999", files{"Cargo.toml": crate + "rust-version = \"1.999\"\n", "src/lib.rs": ""}},
		{"cargo", "needs absent-cc", files{"Cargo.toml": crate, "src/lib.rs": "", ".cargo/config.toml": "[target.'cfg(all())']\nlinker = \"absent-cc\"\n"}},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			ws := testproject.Open(t, c.files)
			need(t, c.tool, ws.Dir())
			suite, err := project(ws).Detect()
			if err != nil {
				t.Fatal(err)
			}
			report := run(t, suite, confine(t, ws), testrun.Request{})
			if report.Status != testrun.MissingProgram || !strings.Contains(report.Output, c.want) {
				t.Errorf("got %s: %s", report.Status, report.Output)
			}
		})
	}
}
