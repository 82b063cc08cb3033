package reply

import (
	"strings"
	"testing"
)

func TestOddFences(t *testing.T) {
	for _, s := range samples {
		code := mended(s.function())
		open := strings.TrimSuffix(code, "\n")
		for name, reply := range map[string]string{
			"a longer close":      "```\n" + code + "````",
			"a shorter close":     "````x\n" + code + "```\nThat's it.",
			"tildes":              "~~~\n" + code + "~~~",
			"closed on the code":  "```\n" + open + "```\nThat's it.",
			"closed on a comment": "```\n" + open + s.comment + "fixed```",
			"words after a close": "```\n" + code + "``` That's it.",
			"opened on the code":  "```" + code + "```",
			"never closed":        "So: ```\n" + code,
			"none":                "It's the sign (a minus).\n\n" + code + "\nThat's it (I hope).",
			"in a list":           "1. Write:\n   ```\n   " + strings.ReplaceAll(code, "\n", "\n   ") + "```\n2. Run it.",
			"CRLF":                strings.ReplaceAll(fenced(code), "\n", "\r\n"),
		} {
			t.Run(s.path+" "+name, func(t *testing.T) {
				merged, err := merge(t, files{s.path: s.text()}, reply)
				check(t, merged, err, files{s.path: mended(s.text())})
			})
		}
	}
}

func TestAFenceInTheCodeDoesNotEndIt(t *testing.T) {
	for _, c := range []struct{ tag, code string }{
		{"python", "def f():\n    '''\n    ```python\n    f()\n    ```\n    '''\n    return 1\n"},
		{"", "def f():\n    return \"\"\"\n```\nx\n```\n\"\"\"\n"},
		{"py", "def f():\n    # as in ```\n    return '```'\n"},
		{"js", "function f() {\n  /*\n```\nx\n```\n  */\n  return `\n\\`\\`\\`\n`;\n}\n"},
		{"go", "func f() string {\n\t// ```\n\treturn \"```\"\n}\n"},
		{"rust", "/// ```\n/// f();\n/// ```\nfn f() -> &'static str {\n    r#\"\n```\n\"#\n}\n"},
		{"java", "String f() {\n  return \"\"\"\n  ```\n  \"\"\";\n}\n"},
		{"cpp", "auto f() {\n  return R\"(\n```\n)\";\n}\n"},
	} {
		blocks, prose := Blocks("It's so.\n```" + c.tag + "\n" + c.code + "```\nIt's \"done\".\n" + fenced("x\n"))
		hasWholeCode := len(blocks) == 2 && blocks[0].Code == c.code
		if !hasWholeCode || prose != "It's so.\nIt's \"done\"." {
			t.Errorf("got %+v and %q", blocks, prose)
		}
	}
	if blocks, _ := Blocks("````\n```\nx\n```\n````"); len(blocks) != 1 || blocks[0].Code != "```\nx\n```\n" {
		t.Errorf("got %+v", blocks)
	}
}

func TestProseHasNoBlocks(t *testing.T) {
	for _, text := range []string{"GIVE UP: f(x) is fine.", "Write ```a``` there.", "the test (test_a) fails:\n  it is wrong"} {
		if blocks, prose := Blocks(text); blocks != nil || prose != text {
			t.Errorf("got %+v and %q", blocks, prose)
		}
	}
}
