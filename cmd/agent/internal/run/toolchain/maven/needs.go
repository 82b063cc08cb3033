package maven

import (
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

var localRepository = testrun.Pattern(`<localRepository>\s*(.*?)\s*<`)

func needs(home string) sandbox.Needs {
	settings := filepath.Join(home, ".m2", "settings.xml")
	n := sandbox.Needs{
		Variables:    []string{"MAVEN_ARGS"},
		Locations:    []string{"MAVEN_HOME", "M2_HOME"},
		Readable:     sandbox.Under(home, ".m2/repository .m2/wrapper .m2/toolchains.xml"),
		Settings:     []string{settings},
		Credentials:  []string{`(?s)<servers>.*?</servers>|<proxies>.*?</proxies>`},
		Installation: []string{"bin/m2.conf"},
	}
	const maxSettingsBytes = 1 << 20
	if m := localRepository().FindSubmatch(sandbox.ReadSmall(settings, maxSettingsBytes)); m != nil {
		n.Readable = append(n.Readable, strings.ReplaceAll(string(m[1]), "${user.home}", home))
	}
	return n
}
