package sandbox

import "testing"

func TestBatchLine(t *testing.T) {
	line, err := batchLine([]string{`C:\Program Files\mvn.cmd`, "-o", "a&b", "", `my dir\`})
	must(t, err)
	equal(t, "the line", line, `cmd.exe /d /v:off /s /c ""C:\Program Files\mvn.cmd" -o "a&b" "" "my dir\\""`)
	for _, word := range []string{`a"&b`, "%PATH%", "a\nb"} {
		if _, err := batchLine([]string{"mvn.cmd", word}); err == nil {
			t.Errorf("%q was passed to a batch file", word)
		}
	}
}
