package gradle

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const wrapperSettings = "gradle/wrapper/gradle-wrapper.properties"

// needs gives Gradle a home of its own. Of the user's, it sees only what was downloaded:
// gradle.properties and init scripts are where credentials are kept.
func needs(home string) sandbox.Needs {
	own := gradleHome(home)
	n := sandbox.Needs{
		Private:      []string{own},
		Readable:     sandbox.Under(own, "wrapper/dists jdks"),
		Locations:    []string{"ANDROID_HOME"},
		Installation: []string{"init.d/readme.txt"},
		Cache: &sandbox.Cache{
			Program: "gradle", Variable: "GRADLE_USER_HOME", Marker: "gradlew",
			Locate: func(string) (seed, inside string) { return "", "" },
		},
	}
	if testrun.Exists(filepath.Join(own, "caches", "modules-2")) {
		n.Locate("GRADLE_RO_DEP_CACHE", filepath.Join(own, "caches"), "modules-2")
	}
	return n
}

func gradleHome(home string) string {
	return cmp.Or(os.Getenv("GRADLE_USER_HOME"), filepath.Join(home, ".gradle"))
}

// downloaded returns the paths in the user's Gradle home that match a glob.
func downloaded(glob string) (paths []string) {
	home, _ := os.UserHomeDir()
	names, _ := fs.Glob(os.DirFS(gradleHome(home)), glob)
	for _, name := range names {
		paths = append(paths, filepath.Join(gradleHome(home), name))
	}
	return paths
}

// downloadedJDKs returns the flag that shows Gradle the JDKs that it has fetched for the user.
func downloadedJDKs() []string {
	var jdks []string
	for _, bin := range downloaded("jdks/*/bin") {
		jdks = append(jdks, filepath.Dir(bin))
	}
	if jdks == nil {
		return nil
	}
	return []string{"-Porg.gradle.java.installations.paths=" + strings.Join(jdks, ",")}
}

// distribution finds the wrapper's distributionUrl. The group is the archive's name without ".zip".
var distribution = testrun.Pattern(`(?m)^\s*distributionUrl\s*[=:].*/([\w.+-]+)\.zip\s*$`)

// unwrap returns the Gradle that a wrapper has downloaded. The wrapper itself would look
// for it in the run's own home, and download it again.
func unwrap(p testrun.Project, wrapper string) (program string, err error) {
	wrapperPath := strings.ReplaceAll(wrapper, `\`, "/")
	settings := path.Join(path.Dir(wrapperPath), wrapperSettings)
	m := distribution().FindStringSubmatch(p.Text(settings))
	if m == nil {
		return wrapper, fmt.Errorf("%s names no distributionUrl; run: gradle wrapper", settings)
	}
	launcher := "gradle"
	if filepath.Separator == '\\' {
		launcher += ".bat"
	}
	found := downloaded("wrapper/dists/" + m[1] + "/*/*/bin/" + launcher)
	if found == nil {
		return wrapper, fmt.Errorf("the wrapper has not downloaded %s; run once: %s test", m[1], wrapper)
	}
	return found[0], nil
}
