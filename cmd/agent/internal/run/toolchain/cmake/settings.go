package cmake

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	cacheFile = "CMakeCache.txt"
	sourceKey = "CMAKE_HOME_DIRECTORY"
	buildKey  = "CMAKE_CACHEFILE_DIR"
)

var (
	// settingLine matches NAME:TYPE=VALUE, with a group for each.
	settingLine = testrun.Pattern(`(?m)^([\w.+/-]+):([A-Z]+)=([^\r\n]*)`)
	outputKey   = testrun.Pattern(`OUTPUT|BINARY_DIR|BASE_DIR`)
)

type setting struct{ key, kind, value string }

// settings are those of a configured build.
type settings []setting

// readSettings returns nil if the folder is not configured.
func readSettings(build string) (all settings) {
	const maxCacheBytes = 8 << 20
	data := sandbox.ReadSmall(filepath.Join(build, cacheFile), maxCacheBytes)
	for _, m := range settingLine().FindAllStringSubmatch(string(data), -1) {
		all = append(all, setting{m[1], m[2], m[3]})
	}
	return all
}

func (all settings) value(key string) string {
	for _, s := range all {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// carryOver returns a script for "cmake -C" that configures source as the user's build
// is configured, and takes from that build what it has downloaded.
func carryOver(userBuild, source string) string {
	all := readSettings(userBuild)
	if all == nil {
		return ""
	}
	moved := strings.NewReplacer(all.value(buildKey), filepath.ToSlash(userBuild), all.value(sourceKey), filepath.ToSlash(source))
	var script strings.Builder
	set := func(key, kind, value string) {
		fmt.Fprintf(&script, "set(%s [==[%s]==] CACHE %s \"\")\n", key, value, kind)
	}
	fetched, _ := os.ReadDir(filepath.Join(userBuild, "_deps"))
	for _, entry := range fetched {
		name, isSource := strings.CutSuffix(entry.Name(), "-src")
		dir := filepath.Join(userBuild, "_deps", entry.Name())
		key := "FETCHCONTENT_SOURCE_DIR_" + strings.ToUpper(name)
		files, _ := os.ReadDir(dir)
		isDownloaded := isSource && len(files) > 0
		if isDownloaded && all.value(key) == "" {
			set(key, "PATH", filepath.ToSlash(dir))
		}
	}
	for _, s := range all {
		namesOutputFolder := outputKey().MatchString(s.key) && s.kind != "BOOL"
		switch {
		case s.key == "CMAKE_GENERATOR":
			set(s.key, s.kind, s.value)
		case s.kind == "INTERNAL", s.kind == "STATIC", strings.HasSuffix(s.value, "NOTFOUND"):
		case namesOutputFolder && filepath.IsAbs(s.value): // this would mix the two builds
		case strings.HasSuffix(s.key, "_COMPILER_LAUNCHER") || strings.Contains(s.value, "ccache"): // the launcher's cache is out of reach
		case s.kind == "UNINITIALIZED":
			set(s.key, "STRING", moved.Replace(s.value))
		default:
			set(s.key, s.kind, moved.Replace(s.value))
		}
	}
	return script.String()
}
