package workspace

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/internal/pathkind"
)

// Hidden reports whether the relative, slash-separated path is a secret file
// or hidden by a glob. It goes by the name alone and follows no link.
func (w *Workspace) Hidden(path string) bool {
	folded := foldName(path)
	return isSecret(folded) || pathkind.Matches(folded, w.hide)
}

// foldName spells rel as the most forgiving file system would read it, so that one
// set of rules holds everywhere: Windows and macOS ignore case, and HFS+ also
// skips format characters.
func foldName(rel string) string {
	for i := range len(rel) {
		if rel[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune {
				if unicode.Is(unicode.Cf, r) {
					return -1
				}
				return unicode.ToLower(unicode.ToUpper(r))
			}, rel)
		}
	}
	return strings.ToLower(rel)
}

// ntfsName returns the name that NTFS would open: it drops a ":stream", and final dots and
// spaces.
func ntfsName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	// A walk calls this for every name, and TrimRight is several times slower.
	for strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		name = name[:len(name)-1]
	}
	return name
}

func inGit(folded string) bool {
	for name := range strings.SplitSeq(folded, "/") {
		if name = ntfsName(name); name == ".git" || name == "git~1" {
			return true
		}
	}
	return false
}

func isSecret(folded string) bool {
	parent := ""
	for name := range strings.SplitSeq(folded, "/") {
		name = ntfsName(name)
		isDockerLogin := parent == ".docker" && name == "config.json"
		if isDockerLogin || isSecretName(name) {
			return true
		}
		parent = name
	}
	return false
}

func isSecretName(name string) bool {
	switch name {
	case ".ssh", ".aws", ".gnupg", ".kube", ".azure",
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".vault-token",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
		"credentials.json", "credentials.toml", "credentials.yaml", "credentials.yml",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml":
		return true
	}
	ext := path.Ext(name)
	switch ext {
	case ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate":
		return true
	}
	if ext != ".env" && !strings.HasPrefix(name, ".env") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(".-_", r) }) {
		switch word {
		case "example", "sample", "template", "dist":
			return false
		}
	}
	return true
}
