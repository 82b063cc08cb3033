// Package jvm is what the build tools of the JVM share: the JDK, classes of tests
// and stack traces. It has no runner of its own.
package jvm

import (
	"fmt"
	"os/exec"
	"path"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// Toolchain returns what is known of the JDK.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		ParseCommand: parseCommand,
		TempFolders:  `junit-?\d{6,}`,
		Needs: func(home string) sandbox.Needs {
			return sandbox.Needs{
				Locations:    []string{"JAVA_HOME"},
				Readable:     sandbox.Under(home, ".sdkman/candidates .jenv .jdks"),
				Installation: []string{"bin/javac"},
				OnCopy:       pointAtPrivateFolders,
			}
		},
	}
}

// pointAtPrivateFolders is for the JVM, which heeds neither TMPDIR nor HOME.
func pointAtPrivateFolders(run sandbox.Copy) {
	if run.Home != "" {
		options := fmt.Sprintf(`-XX:-UsePerfData "-Djava.io.tmpdir=%s" "-Duser.home=%s" `, run.Temp, run.Home)
		run.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(options + run.Env["JAVA_TOOL_OPTIONS"])
	}
}

// parseCommand stops the compiler before it looks for any other class.
func parseCommand(_ testrun.Project, file string) []string {
	if path.Ext(file) != ".java" {
		return nil
	}
	if _, err := exec.LookPath("javac"); err != nil {
		return nil
	}
	return []string{
		"javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8", "-d", sandbox.Scratch,
		"-XDshould-stop.ifError=PARSE", "-XDshould-stop.ifNoError=PARSE", "./" + file,
	}
}

// MissingJDK returns the cure if a failed build's output asks for a JDK, or else "".
func MissingJDK(output string) string {
	return testrun.Causes{
		{`release version (\d+) not supported|invalid (?:target|source) release: (\d+)|requires JVM (\d+)|` +
			`(?:Cannot find a Java installation|No matching toolchains).*languageVersion=(\d+)`,
			"the build needs JDK {}; install it and set JAVA_HOME to it"},
		{`JAVA_HOME (environment variable is not defined correctly|is not set|is set to an invalid)|` +
			`No compiler is provided|does not provide the required capabilities: \[JAVA_COMPILER`,
			"no JDK was found; install one and set JAVA_HOME to it"},
	}.In(output)
}
