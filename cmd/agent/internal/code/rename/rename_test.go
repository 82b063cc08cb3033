package rename

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"countersign/cmd/agent/internal/dev/testproject"
)

// A case in testdata is a project. «old|new» is the user's own change, and ‹old|new› is
// what following it must add. A file's name may have «old|new» too. An error points at
// each line that has "error here".
var (
	usersChange = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`)
	followUp    = regexp.MustCompile(`(?s)‹(.*?)\|(.*?)›`)
)

func version(archive *txtar.Archive, change, follow string) map[string]string {
	files := map[string]string{}
	for _, f := range archive.Files {
		if name := usersChange.ReplaceAllString(f.Name, change); name != "" {
			files[name] = followUp.ReplaceAllString(usersChange.ReplaceAllString(string(f.Data), change), follow)
		}
	}
	return files
}

func follow(t *testing.T, before, today map[string]string) (*Project, []*Followed) {
	p := Open(t.Context(), testproject.Open(t, today))
	var all []*Followed
	for _, r := range Recognise(before, today, p.HasModule).Renames {
		all = append(all, &Followed{Rename: r})
	}
	p.Follow(all, func(_ string, at Place) bool {
		return strings.Contains(strings.Split(p.Text(at.Path), "\n")[at.Line-1], "error here")
	})
	return p, all
}

func TestUsersAreBroughtUpToDate(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			data, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			archive := txtar.Parse([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")))
			got := version(archive, "$2", "$1")
			p, all := follow(t, version(archive, "$1", "$1"), got)
			maps.Copy(got, p.Edited())
			for path, want := range version(archive, "$2", "$2") {
				if got[path] != want {
					t.Errorf("%s is:\n%s\nwant:\n%s", path, got[path], want)
				}
			}
			for _, f := range all {
				t.Logf("%+v", f.Rename)
			}
		})
	}
}

func TestAUseOfUnknownTypeIsLeftAndNamed(t *testing.T) {
	user := "def show(thing):\n    return thing.total()\n"
	class := "class Cart:\n    def total(self):\n        return 1\n"
	_, all := follow(t, map[string]string{"cart.py": class}, map[string]string{"cart.py": strings.Replace(class, "total", "amount", 1), "show.py": user})
	if len(all) != 1 || all[0].Edited != nil || !slices.Equal(all[0].Left, []Place{{"show.py", 2}}) {
		t.Errorf("got %+v", all)
	}
}

func TestWhatIsNoRename(t *testing.T) {
	for name, texts := range map[string][2]string{
		"another function":    {"def a(x):\n    return x + 1\n", "def b(path, mode):\n    with open(path, mode) as f:\n        print(f.read())\n"},
		"another constant":    {"RATE = 19\n", "NAME = 'shop'\n"},
		"swapped parameters":  {"def f(a, b):\n    pass\n", "def f(b, a):\n    pass\n"},
		"the old name stays":  {"def a():\n    return 1\n", "def b():\n    return 1\n\n\na = b\n"},
		"one more parameter":  {"def f(a):\n    pass\n", "def f(b, c):\n    pass\n"},
		"a function's locals": {"def f():\n    a = 1\n    return a\n", "def f():\n    b = 1\n    return a\n"},
	} {
		if c := Recognise(map[string]string{"m.py": texts[0]}, map[string]string{"m.py": texts[1]}, nil); c.Renames != nil {
			t.Errorf("%s: %+v", name, c.Renames)
		}
	}
}

func TestASignatureHasBothForms(t *testing.T) {
	c := Recognise(map[string]string{"m.py": "def total(net, country):\n    pass\n"}, map[string]string{"m.py": "\ndef total(net, *,\n        country):\n    pass\n"}, nil)
	if len(c.Signatures) != 1 {
		t.Fatalf("got %+v", c)
	}
	if s := c.Signatures[0]; s.Old != "total(net, country)" || s.New != "total(net, *, country)" || s.Line != 2 || s.EndLine != 3 {
		t.Errorf("got %+v", s)
	}
}

// Half-written code is the usual input, so no cut of a case may crash or hang.
func TestBrokenCodeIsSurvived(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for seventh := 1; seventh < 7; seventh++ {
			today := version(archive, "$2", "$1")
			for path, text := range today {
				at := len(text) * seventh / 7
				today[path] = strings.ToValidUTF8(text[:at]+text[min(at+seventh, len(text)):], "")
			}
			p, _ := follow(t, version(archive, "$1", "$1"), today)
			for path := range p.Edited() {
				if _, exists := today[path]; !exists {
					t.Errorf("%s: edited %s, which is not there", name, path)
				}
			}
		}
	}
}
