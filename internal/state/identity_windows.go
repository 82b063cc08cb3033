package state

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// identify returns the identity of a folder, or "" where the disk gives none. On NTFS,
// a file's index includes a count that changes when its record is reused.
func identify(folder string) string {
	f, err := os.Open(folder)
	if err != nil {
		return ""
	}
	defer f.Close()
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil || info.FileIndexHigh|info.FileIndexLow == 0 {
		return ""
	}
	return fmt.Sprintf("%d %d:%d %d", info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow, info.CreationTime.Nanoseconds())
}
