package audit

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMask(t *testing.T) {
	log := Log{Secrets: []string{"my-own-key", "x"}}
	for text, want := range map[string]string{
		"src/token_test.go":                      "src/token_test.go",
		"the key is my-own-key":                  "the key is [masked]",
		`DB_PASSWORD = "hunter2"`:                `DB_PASSWORD = "[masked]"`,
		"https://h.test/?api_key=abc&q=1":        "https://h.test/?api_key=[masked]&q=1",
		"https://me:pw@h.test/":                  "https://[masked]h.test/",
		"Authorization: Bearer abcdefghijklmnop": "Authorization: Bearer [masked]",
		"find ghp_" + "0123456789abcdefghij":     "find [masked]",
	} {
		if got := log.mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReleasedLogOpensAndGrowsPastATornLine(t *testing.T) {
	const stored = `{"v":1,"time":"2026-01-02T03:04:05Z","program":"agent","event":"tool_call","call":"A","tool":"read_file","args":{"relative_path":"a.py"}}` + "\n" + `{"v":1,"ti`
	log := Log{Path: filepath.Join(t.TempDir(), "audit.jsonl"), Program: "approve"}
	if err := os.WriteFile(log.Path, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := log.Write(Entry{Event: "refused", Detail: "the cause\na quoted line"}); err != nil {
		t.Fatal(err)
	}
	var got []Entry
	if err := log.Read(func(e Entry) { got = append(got, e) }); err != nil || len(got) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	firstIsRight := got[0].Args["relative_path"] == "a.py" && got[0].Time.Year() == 2026
	secondIsRight := got[1].Program == "approve" && got[1].Detail == "the cause"
	if !firstIsRight || !secondIsRight {
		t.Errorf("got %+v", got)
	}
}
