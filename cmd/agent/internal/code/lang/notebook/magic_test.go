package notebook

import "testing"

func TestIPythonBecomesPlainPython(t *testing.T) {
	for source, want := range map[string]string{
		"%matplotlib inline\nx = 1":   "pass\nx = 1",
		"!ls -l\r\nx = 1":             "pass\nx = 1",
		"a, b = !ls":                  "pass",
		"pip install numpy":           "pass",
		"!echo a \\\n  b\nx = 1":      "pass\nx = 1",
		"if x:\n    %time f()":        "if x:\n    pass",
		"len?\n?len\nos.path??":       "pass\npass\npass",
		"%%time\nx = 1":               "pass\nx = 1",
		"%%bash\nif true; then :; fi": "",
		"x = await f()":               "x = f()",
		"async with a:\n  pass":       "with a:\n  pass",
		"\n  if x:\n    y\n  z":       "if x:\n  y\nz",
	} {
		if got := plainPython(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestPlainPythonIsLeftAlone(t *testing.T) {
	for _, source := range []string{
		"x = (a\n  % b)",
		"x = (a\n  != b)",
		"cat = 1",
		"run(x)",
		"awaited = 1",
		"async def f(): pass",
		"x = 1  # why?",
	} {
		if got := plainPython(source); got != source {
			t.Errorf("%q became %q", source, got)
		}
	}
}
