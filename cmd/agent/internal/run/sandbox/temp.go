package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// shortTemp returns an empty temp folder for a run on this copy. Its path is short
// enough for a socket's, and as a rule has no space, unlike the state folder's.
func (s *scratchCopy) shortTemp() (string, error) {
	s.removeTemp()
	for _, parent := range tempParents() {
		dir := filepath.Join(realPath(parent), "tmp"+strings.ToLower(rand.Text()[:8]))
		// The record lets the next agent remove the folder, if this one is killed.
		if os.Mkdir(dir, 0o700) == nil {
			return dir, os.WriteFile(s.dir+".temp", []byte(dir), 0o600)
		}
	}
	dir := filepath.Join(s.dir, "run", "tmp")
	return dir, os.MkdirAll(dir, 0o700)
}

func tempParents() []string {
	if runtime.GOOS == "windows" {
		return []string{os.TempDir()}
	}
	return []string{"/tmp", os.TempDir()}
}

func (s *scratchCopy) removeTemp() {
	dir := readLine(s.dir + ".temp")
	// The name must be of the form that this file makes: "tmp" and eight base32 characters.
	isOurs := regexp.MustCompile(`^tmp[a-z2-7]{8}$`).MatchString(filepath.Base(dir))
	if isOurs && mirror.Remove(dir) == nil {
		_ = os.Remove(s.dir + ".temp") // a record of nothing does no harm
	}
}
