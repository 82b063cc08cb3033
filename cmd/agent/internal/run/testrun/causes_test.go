package testrun

import "testing"

func TestTheFirstCauseThatShowsIsTold(t *testing.T) {
	causes := Causes{{`no (\w+)|(\w+) is absent`, "install {}"}, {`offline`, "download it"}}
	for output, want := range map[string]string{
		"offline: no cc": "install cc", "ld is absent": "install ld", "offline": "download it", "1 != 2": "",
	} {
		if got := causes.In(output); got != want {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}
