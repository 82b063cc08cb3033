package golang

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/toolchain/golang/gocache"
)

const variables = `GOFLAGS GODEBUG GOTOOLCHAIN GOEXPERIMENT GOAMD64 GOARM64 GO111MODULE GOPRIVATE GONOSUMDB
	CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS CC CXX`

const cacheHelper = "--countersign-go-cache"

func needs(home string) sandbox.Needs {
	configDir, _ := os.UserConfigDir()
	cacheDir, _ := os.UserCacheDir()
	// The file itself stays closed: its GOPROXY may hold a password.
	saved := sandbox.ReadSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env")))
	setting := func(key, fallback string) string { return cmp.Or(os.Getenv(key), saved[key], fallback) }

	userCache := setting("GOCACHE", filepath.Join(cacheDir, "go-build"))
	info, err := os.Stat(userCache)
	isFolder := err == nil && info.IsDir()
	if !isFolder || !filepath.IsAbs(userCache) {
		userCache = ""
	}
	n := sandbox.Needs{
		Variables:    strings.Fields(variables),
		Locations:    []string{"GOROOT"},
		Env:          map[string]string{},
		Readable:     sandbox.Under(home, ".goenv"),
		Beside:       modulesBeside,
		Installation: []string{"pkg/tool"},
		// In a new home, every go command would start a telemetry process.
		HomeFiles: map[string][]byte{configFolder() + "/go/telemetry/mode": []byte("off")},
		Cache: &sandbox.Cache{
			Program: "go", Variable: "GOCACHE", Marker: "go.mod",
			Locate: func(string) (seed, inside string) { return userCache, "" },
		},
		OnCopy: func(run sandbox.Copy) { shareCache(run, userCache) },
	}
	for _, key := range append(n.Variables, n.Locations...) {
		if value, ok := saved[key]; ok {
			n.Env[key] = value
		}
	}
	goPath, _, _ := strings.Cut(setting("GOPATH", filepath.Join(home, "go")), string(os.PathListSeparator))
	n.Locate("GOMODCACHE", setting("GOMODCACHE", filepath.Join(goPath, "pkg", "mod")), ".")
	n.Locate("GOPATH", goPath, "pkg/sumdb")
	return n
}

func configFolder() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support"
	}
	return ".config"
}

// shareCache lets the go command read the user's build cache, which no overlay
// shows to a scratch copy.
func shareCache(run sandbox.Copy, userCache string) {
	private := run.Env["GOCACHE"]
	hasBoth := private != "" && userCache != ""
	if hasBoth && !strings.Contains(private+userCache, `"`) {
		run.Env["GOCACHEPROG"] = fmt.Sprintf(`"%s" %s "%s" "%s"`, sandbox.Self, cacheHelper, private, userCache)
		run.Open(userCache)
	}
}

func serveCache(args []string) error {
	if len(args) != 2 {
		return errors.New("the cache helper takes the private cache and the user's")
	}
	return gocache.Serve(os.Stdin, os.Stdout, args[0], args[1])
}
