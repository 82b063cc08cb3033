package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// host is where this machine keeps its user's private files and toolchains.
type host struct {
	home       string
	toolchains toolchains
	private    []string          // closed, except for what is readable in them
	readable   []string          // open, even inside a private folder
	homeFiles  map[string][]byte // put in each run's private home
	env        map[string]string // where toolchains are, for a run whose home is not the user's
	variables  []string          // the names of those that a run is given
}

func surveyHost(needs func(home string) []Needs) host {
	h := host{homeFiles: map[string][]byte{}, env: map[string]string{}, variables: systemVariables()}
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
	if needs != nil {
		h.toolchains = needs(h.home)
	}
	for _, t := range h.toolchains {
		h.add(t)
	}
	return h
}

func (h *host) add(t Needs) {
	h.private = append(h.private, t.Private...)
	h.readable = append(h.readable, t.Readable...)
	h.variables = slices.Concat(h.variables, t.Variables, t.Locations)
	maps.Copy(h.env, t.Env)
	maps.Copy(h.homeFiles, t.HomeFiles)
	for _, name := range t.Locations {
		h.readable = append(h.readable, os.Getenv(name))
	}
	for _, name := range t.Settings {
		h.addSettings(name, t.Credentials)
	}
}

// addSettings opens a toolchain's config file, or else a copy of it without its
// credentials.
func (h *host) addSettings(name string, credentials []string) {
	data, err := os.ReadFile(name)
	if err != nil {
		return
	}
	if clean := redact(data, credentials); len(clean) == len(data) {
		h.readable = append(h.readable, name)
	} else if rel, err := filepath.Rel(h.home, name); err == nil && filepath.IsLocal(rel) {
		h.homeFiles[rel] = clean
	}
}

// redact cuts what matches the patterns out of a config file. It also cuts keys
// that are named like secrets, and the passwords in URLs.
func redact(data []byte, patterns []string) []byte {
	const secret = `[\w.-]*(?:password|passphrase|token|secret|key)[\w.-]*`
	for _, pattern := range append(slices.Clip(patterns),
		`(?i)<`+secret+`>[^<]*</[^>]*>`,
		`(?im)^.*\b`+secret+`"?\s*=\s*["'{].*$`,
		`(://)[^/@\s"<]+@`,
	) {
		data = regexp.MustCompile(pattern).ReplaceAll(data, []byte("$1"))
	}
	return data
}
