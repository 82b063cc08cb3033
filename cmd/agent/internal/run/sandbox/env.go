package sandbox

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// systemVariables returns the variables that any program may need. None of them
// holds a credential.
func systemVariables() []string {
	names := "PATH SHELL LANG LANGUAGE TZ USER LOGNAME LD_LIBRARY_PATH PKG_CONFIG_PATH CC CXX SDKROOT DEVELOPER_DIR"
	if runtime.GOOS == "windows" {
		names += ` SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERPROFILE HOMEDRIVE HOMEPATH
			APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432
			COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE
			INCLUDE LIB LIBPATH VCINSTALLDIR VSINSTALLDIR VSCMD_ARG_TGT_ARCH`
	}
	return strings.Fields(names)
}

// envKey is a variable's name as the system compares it.
func envKey(key string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(key)
	}
	return key
}

func (h host) passes(key string) bool {
	return strings.HasPrefix(key, "LC_") || slices.Contains(h.variables, key)
}

// environment is the minimal one, then the user's additions, then the job's.
func (s *Sandbox) environment(job []string, expand func(string) string) map[string]string {
	env := map[string]string{"TERM": "dumb", "NO_COLOR": "1"}
	maps.Copy(env, s.host.env)
	for _, entry := range os.Environ() {
		if key, value, _ := strings.Cut(entry, "="); s.host.passes(envKey(key)) {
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

func flatten(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for _, key := range slices.Sorted(maps.Keys(env)) {
		list = append(list, key+"="+env[key])
	}
	return list
}
