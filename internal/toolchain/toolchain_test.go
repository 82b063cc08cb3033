package toolchain

import (
	"strings"
	"testing"
)

func TestIsBuildFile(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  "Makefile a/package.json requirements-dev.txt go.mod Cargo.lock .cargo/config.toml vitest.config.ts",
		false: "latest.py config.ts notes.txt",
	} {
		for p := range strings.FieldsSeq(paths) {
			if IsBuildFile(p) != want {
				t.Errorf("%s: not %v", p, want)
			}
		}
	}
}
