package sandbox

import (
	"os"
	"strings"
)

// ReadSmall returns what a regular file of at most limit bytes holds, or else nil.
// It never opens a FIFO, which would hang.
func ReadSmall(name string, limit int64) []byte {
	info, err := os.Stat(name)
	if err != nil {
		return nil
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	data, _ := os.ReadFile(name) // an unreadable file says nothing
	return data
}

// ReadSettings reads a small file of "key = value" lines.
func ReadSettings(name string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(string(ReadSmall(name, 1<<16))) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return settings
}

// readLine returns the text of a small regular file, or "".
func readLine(name string) string {
	info, err := os.Lstat(name)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() || info.Size() > 1<<12 {
		return ""
	}
	data, _ := os.ReadFile(name) // an unreadable file says nothing
	return strings.TrimSpace(string(data))
}
