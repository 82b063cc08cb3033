package sandbox_test

import (
	"testing"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/toolchain"
)

func TestMain(m *testing.M) { sandbox.RunTests(m, toolchain.Needs, toolchain.Helpers()) }
