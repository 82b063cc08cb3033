package jvm

import (
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

func TestSelectPicksEachClassOfTheFile(t *testing.T) {
	const text = "package app;\nclass CalcTest {\n  class Inner {}\n}\nfinal class MoreTest {}"
	tests := SelectClasses("m/src/test/java/app/CalcTest.java", text, "odd")
	if got := testrun.Keys(tests); !slices.Equal(got, []string{"app.CalcTest", "app.MoreTest"}) {
		t.Errorf("got %q", got)
	}
}

func TestMissingJDK(t *testing.T) {
	for output, want := range map[string]string{
		"Fatal error compiling: error: release version 99 not supported": "needs JDK 99",
		"The JAVA_HOME environment variable is not defined correctly,":   "no JDK was found",
	} {
		if got := MissingJDK(output); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", output, got)
		}
	}
	if got := MissingJDK("A.java:[2,1] cannot find symbol"); got != "" {
		t.Errorf("a fault in the code gives %q", got)
	}
}
