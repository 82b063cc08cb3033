package sandbox_test

import (
	"testing"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/toolchain"
)

func TestMain(m *testing.M) { sandbox.RunTests(m, toolchain.Needs, toolchain.Helpers()) }
