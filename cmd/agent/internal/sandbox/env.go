package sandbox

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// passedVariables say where toolchains are and how they build. None is a place
// for a credential.
const passedVariables = locationVariables + `
	PATH LANG LANGUAGE TZ USER LOGNAME LD_LIBRARY_PATH PKG_CONFIG_PATH CC CXX SDKROOT DEVELOPER_DIR
	PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONUTF8 PYENV_VERSION CONDA_DEFAULT_ENV NODE_PATH VOLTA_HOME
	GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOAMD64 GOARM64 GO111MODULE GOPRIVATE GONOSUMDB
	CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS
	RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL RUSTFLAGS CARGO_INCREMENTAL`

// windowsVariables are what Python, Go, Node, cargo's linker and Maven's script
// need to start on Windows.
const windowsVariables = `SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERPROFILE HOMEDRIVE HOMEPATH
	APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432
	COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE
	INCLUDE LIB LIBPATH VCINSTALLDIR VSINSTALLDIR VSCMD_ARG_TGT_ARCH PY_PYTHON PYENV PYENV_HOME NVM_HOME NVM_SYMLINK`

// envKey is a variable's name as the system compares it.
func envKey(key string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(key)
	}
	return key
}

func passed(key string) bool {
	in := func(list string) bool {
		return strings.Contains(list, key) && slices.Contains(strings.Fields(list), key)
	}
	return strings.HasPrefix(key, "LC_") || in(passedVariables) || runtime.GOOS == "windows" && in(windowsVariables)
}

// environment is the minimal one, then the user's additions, then the job's.
func (s *Sandbox) environment(job []string, expand func(string) string) map[string]string {
	env := map[string]string{"TERM": "dumb", "NO_COLOR": "1"}
	maps.Copy(env, s.host.env)
	for _, entry := range os.Environ() {
		if key, value, _ := strings.Cut(entry, "="); passed(envKey(key)) {
			env[envKey(key)] = expand(value)
		}
	}
	for _, entry := range slices.Concat(s.opts.Env, job) {
		key, value, ok := strings.Cut(entry, "=")
		if !ok {
			value, ok = os.LookupEnv(key)
		}
		if ok {
			env[envKey(key)] = expand(value)
		}
	}
	return env
}

// extend adds what the level itself needs. In the two variables that are lists,
// it goes before what is there.
func extend(env, own map[string]string) {
	joiners := map[string]string{"PYTHONPATH": string(os.PathListSeparator), "JAVA_TOOL_OPTIONS": " "}
	for key, value := range own {
		if joiners[key] != "" && env[key] != "" {
			value += joiners[key] + env[key]
		}
		env[key] = value
	}
}

func flatten(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for _, key := range slices.Sorted(maps.Keys(env)) {
		list = append(list, key+"="+env[key])
	}
	return list
}
