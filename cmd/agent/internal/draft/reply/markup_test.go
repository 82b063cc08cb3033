package reply

import (
	"strings"
	"testing"
)

func TestAReplyIsFittedToAComponent(t *testing.T) {
	const (
		script = "<script lang=\"ts\">\n\tlet n = 1;\n\n\tfunction step(by: number) {\n\t\tn -= by;\n\t}\n\t$: twice = n * 3;\n</script>\n"
		markup = "<h1>A counter</h1>\n<p>It's at {n} now, and twice that is {twice}</p>\n<button on:click={() => step(1)}>More</button>\n"
		text   = script + "\n" + markup
		mended = "function step(by: number) {\n  n += by;\n}\n"
	)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, c := range []struct{ name, text, reply, want string }{
		{"a function", text, mended, with("-=", "+=")},
		{"a function between tags", text, "<script lang=\"ts\">\n" + mended + "</script>\n", with("-=", "+=")},
		{"a line", text, "$: twice = n * 2;\n", with("* 3", "* 2")},
		{"a line of markup", text, "<button on:click={() => step(2)}>More</button>\n", with("step(1)", "step(2)")},
		{"the whole file", text, with("-=", "+="), with("-=", "+=")},
		{"the whole file, for its markup", text, with("step(1)", "step(2)"), with("step(1)", "step(2)")},
		{"the whole file, for both", text, with("-=", "+=", "step(1)", "step(2)"), with("-=", "+=", "step(1)", "step(2)")},
		{"abridged markup", text, strings.Replace(script, "-=", "+=", 1) + "\n<!-- the rest is unchanged -->\n", with("-=", "+=")},
		{
			"a first import", text, "import { add } from './add';\n\nfunction step(by: number) {\n  n = add(n, by);\n}\n",
			with("n -= by", "n = add(n, by)", "\tlet n", "\timport { add } from './add';\n\n\tlet n"),
		},
		{
			"a second import", with("\tlet n", "\timport a from 'a';\n\tlet n"), "import b from 'b';\n\nfunction step(by: number) {\n  n = b(by);\n}\n",
			with("n -= by", "n = b(by)", "\tlet n", "\timport b from 'b';\n\timport a from 'a';\n\tlet n"),
		},
		{
			"a constant above a first function", markup + "\n<script>\nfunction f() {\n  return 1;\n}\n</script>\n", "const N = 2;\n\nfunction f() {\n  return N;\n}\n",
			markup + "\n<script>\nconst N = 2;\n\nfunction f() {\n  return N;\n}\n</script>\n",
		},
		{
			"a first function", "<script setup>\nconst total = sum([1]);\n</script>\n\n" + markup, "function sum(all) {\n    return all[0];\n}\n",
			"<script setup>\nconst total = sum([1]);\n\nfunction sum(all) {\n    return all[0];\n}\n</script>\n\n" + markup,
		},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			saved := strings.NewReplacer("\n", end).Replace
			merged, err := merge(t, files{"A.svelte": saved(c.text)}, "```svelte\n"+c.reply+"```")
			if err != nil || len(merged.Drafts[0].Files()) != 1 {
				t.Errorf("%s: no edit: %v", c.name, err)
			} else if got := string(merged.Drafts[0].Files()[0].After); got != saved(c.want) {
				t.Errorf("%s: got\n%s", c.name, got)
			}
		}
	}
}
