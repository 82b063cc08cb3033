package maven

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
)

var localRepository = testrun.Pattern(`<localRepository>\s*(.*?)\s*<`)

func needs(home string) sandbox.Needs {
	settings := filepath.Join(home, ".m2", "settings.xml")
	n := sandbox.Needs{
		Locations:    []string{"JAVA_HOME", "MAVEN_HOME", "M2_HOME"},
		Readable:     sandbox.Under(home, ".sdkman/candidates .jenv .jdks .m2/repository .m2/wrapper .m2/toolchains.xml"),
		Settings:     []string{settings},
		Credentials:  []string{`(?s)<servers>.*?</servers>|<proxies>.*?</proxies>`},
		Installation: []string{"bin/javac", "bin/m2.conf"},
		OnCopy:       pointAtPrivateFolders,
	}
	if data, err := os.ReadFile(settings); err == nil {
		if m := localRepository().FindSubmatch(data); m != nil {
			n.Readable = append(n.Readable, strings.ReplaceAll(string(m[1]), "${user.home}", home))
		}
	}
	return n
}

// pointAtPrivateFolders is for the JVM, which heeds neither TMPDIR nor HOME.
func pointAtPrivateFolders(run sandbox.Copy) {
	if run.Home != "" {
		options := fmt.Sprintf(`-XX:-UsePerfData "-Djava.io.tmpdir=%s" "-Duser.home=%s" `, run.Temp, run.Home)
		run.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(options + run.Env["JAVA_TOOL_OPTIONS"])
	}
}
