//go:build unix

package workspace

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
)

// readFlags keeps an open from hanging on a FIFO that was swapped in.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

func handlePath(f *os.File) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.ErrUnsupported
	}
	return os.Readlink("/proc/self/fd/" + strconv.Itoa(int(f.Fd())))
}

func (*Workspace) spelling(rel string) string { return rel }

func unsafeOnHost(string) string { return "" }
