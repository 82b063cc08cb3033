package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// host is where this machine keeps its user's private files and toolchains.
type host struct {
	home       string
	private    []string          // closed, but for the toolchains in them
	toolchains []string          // readable wherever they lie
	homeFiles  map[string][]byte // put in each run's private home
	env        map[string]string // where toolchains are, for a run whose home is not the user's
	goCache    string
}

// homeToolchains are the folders under the home folder that hold programs and
// libraries, and no credentials.
const homeToolchains = `
	.pyenv .virtualenvs .conda/envs .conda/environments.txt .rye/py .pixi/envs Library/Python
	miniconda3 anaconda3 miniforge3 mambaforge micromamba
	.local/lib .local/pipx/venvs .local/share/pipx/venvs .local/share/virtualenvs .local/share/hatch/env
	.local/share/uv/python .local/share/uv/tools .cache/pypoetry/virtualenvs Library/Caches/pypoetry/virtualenvs
	.nvm/versions .nvm/alias .volta/bin .volta/tools .fnm .local/share/fnm .nodenv .cache/node/corepack
	.local/share/pnpm .yarn/berry/cache
	.asdf .local/share/mise .config/mise/config.toml .tool-versions
	.sdkman/candidates .jenv .jdks .m2/repository .m2/wrapper .m2/toolchains.xml .goenv`

// locationVariables name a toolchain's folder.
const locationVariables = `GOROOT JAVA_HOME MAVEN_HOME M2_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX
	ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR COREPACK_HOME`

func surveyHost() host {
	h := host{homeFiles: map[string][]byte{}, env: map[string]string{}}
	h.home, _ = os.UserHomeDir()
	h.private = append(strings.Fields(`/home /root /Users /tmp /var/tmp /var/folders /run /mnt /media /Volumes
		/var/mail /var/spool /Library/Keychains`), h.home, os.TempDir())
	for _, name := range strings.Fields("XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR") {
		h.private = append(h.private, os.Getenv(name))
	}
	if os.Geteuid() == 0 {
		// Root owns these, so it needs no capability to read them.
		h.private = append(h.private, strings.Fields(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh
			/etc/ssl/private /etc/krb5.keytab /var/backups /var/lib/docker /var/log`)...)
	}
	for _, name := range strings.Fields(homeToolchains) {
		h.toolchains = append(h.toolchains, filepath.Join(h.home, name))
	}
	for _, name := range strings.Fields(locationVariables) {
		h.toolchains = append(h.toolchains, os.Getenv(name))
	}
	h.surveyGo()
	h.surveyRust()
	h.surveyMaven()
	return h
}

func (h *host) surveyGo() {
	configDir, _ := os.UserConfigDir()
	cacheDir, _ := os.UserCacheDir()
	saved := readSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env")))
	get := func(key, fallback string) string { return cmp.Or(os.Getenv(key), saved[key], fallback) }

	// The file itself stays closed: its GOPROXY may hold a password.
	for key, value := range saved {
		if passed(key) {
			h.env[key] = value
		}
	}
	if h.goCache = get("GOCACHE", filepath.Join(cacheDir, "go-build")); !filepath.IsAbs(h.goCache) || !isDir(h.goCache) {
		h.goCache = ""
	}
	goPath := get("GOPATH", filepath.Join(h.home, "go"))
	first, _, _ := strings.Cut(goPath, string(os.PathListSeparator))
	h.locate("GOMODCACHE", get("GOMODCACHE", filepath.Join(first, "pkg", "mod")), "")
	h.locate("GOPATH", first, "pkg/sumdb")

	// In a new home, every go command would start a telemetry process.
	config := ".config"
	if runtime.GOOS == "darwin" {
		config = "Library/Application Support"
	}
	h.homeFiles[config+"/go/telemetry/mode"] = []byte("off")
}

func (h *host) surveyRust() {
	h.locate("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(h.home, ".rustup")), "")
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(h.home, ".cargo"))
	h.locate("CARGO_HOME", cargo, "bin", "registry", "git")
	if !within(realPath(h.home), realPath(cargo)) {
		h.private = append(h.private, cargo) // for its credentials.toml
	}
	h.offer(filepath.Join(cargo, "config.toml"))
	h.offer(filepath.Join(cargo, "config"))
}

func (h *host) surveyMaven() {
	settings := filepath.Join(h.home, ".m2", "settings.xml")
	h.offer(settings)
	data, _ := os.ReadFile(settings)
	if m := regexp.MustCompile(`<localRepository>\s*(.*?)\s*<`).FindSubmatch(data); m != nil {
		h.toolchains = append(h.toolchains, strings.ReplaceAll(string(m[1]), "${user.home}", h.home))
	}
}

// locate points a variable at a toolchain's folder, and opens parts of it.
func (h *host) locate(variable, dir string, parts ...string) {
	if !filepath.IsAbs(dir) || !isDir(dir) {
		return
	}
	h.env[variable] = dir
	for _, part := range parts {
		h.toolchains = append(h.toolchains, filepath.Join(dir, part))
	}
}

// offer opens a toolchain's config file. One that holds a credential stays
// closed, and the private home gets a copy without it.
func (h *host) offer(name string) {
	data, err := os.ReadFile(name)
	if err != nil {
		return
	}
	if clean := redact(data); len(clean) == len(data) {
		h.toolchains = append(h.toolchains, name)
	} else if rel, err := filepath.Rel(h.home, name); err == nil && filepath.IsLocal(rel) {
		h.homeFiles[rel] = clean
	}
}

// redact cuts the credentials out of Maven's or cargo's settings.
func redact(data []byte) []byte {
	const secret = `[\w.-]*(?:password|passphrase|token|secret|key)[\w.-]*`
	for _, pattern := range []string{
		`(?s)<servers>.*?</servers>|<proxies>.*?</proxies>`,
		`(?i)<` + secret + `>[^<]*</[^>]*>`,
		`(?im)^.*\b` + secret + `"?\s*=\s*["'{].*$`,
		`(://)[^/@\s"<]+@`,
	} {
		data = regexp.MustCompile(pattern).ReplaceAll(data, []byte("$1"))
	}
	return data
}

// readSettings reads a small file of "key = value" lines.
func readSettings(name string) map[string]string {
	settings := map[string]string{}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return settings
	}
	data, _ := os.ReadFile(name)
	for line := range strings.Lines(string(data)) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return settings
}
