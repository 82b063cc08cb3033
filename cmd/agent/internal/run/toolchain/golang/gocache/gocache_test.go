package gocache

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ask returns the answer to a request, and what is in the file that it names.
func ask(t *testing.T, private, user, request string) (res response, body string) {
	t.Helper()
	var out bytes.Buffer
	if err := Serve(strings.NewReader(request), &out, private, user); err != nil {
		t.Fatal(err)
	}
	_, answer, _ := strings.Cut(out.String(), "\n")
	if err := json.Unmarshal([]byte(answer), &res); err != nil || res.ID != 1 {
		t.Fatalf("%v in %s", err, out.String())
	}
	data, _ := os.ReadFile(res.DiskPath)
	return res, string(data)
}

func TestReadsBothAndWritesOne(t *testing.T) {
	const get, put = `{"ID":1,"Command":"get","ActionID":"AQ=="}`, `{"ID":1,"Command":"put","ActionID":"AQ==","BodySize":3,"OutputID":`
	private, user := t.TempDir(), t.TempDir()
	if res, _ := ask(t, private, user, get); !res.Miss {
		t.Errorf("an empty cache gave %+v", res)
	}
	ask(t, user, "", put+`"Ag=="} "b2xk"`)
	if _, body := ask(t, private, user, get); body != "old" {
		t.Errorf("the user's cache gave %q", body)
	}
	ask(t, private, user, put+`"Aw=="} "bmV3"`)
	_, mine := ask(t, private, user, get)
	res, theirs := ask(t, user, "", get)
	if mine != "new" || theirs != "old" {
		t.Errorf("after a put, the private cache has %q and the user's %q", mine, theirs)
	}

	if err := os.Truncate(res.DiskPath, 1); err != nil {
		t.Fatal(err)
	}
	if res, _ := ask(t, filepath.Join(private, "empty"), user, get); !res.Miss {
		t.Errorf("a file cut short gave %+v", res)
	}
	if res, _ := ask(t, private, user, `{"ID":1,"Command":"get"}`); res.Err == "" {
		t.Errorf("a request with no action gave %+v", res)
	}
}
