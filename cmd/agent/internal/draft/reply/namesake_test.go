package reply

import (
	"strings"
	"testing"
)

func TestNamesakes(t *testing.T) {
	const shapes = "class A:\n    def area(self):\n        return self.a * self.a\n\nclass B:\n    def area(self):\n        return self.a * self.a * 2\n"
	const halved = "def area(self):\n    return self.a * self.a / 2\n"
	const property = "class A:\n    @property\n    def x(self):\n        return 1\n\n    @x.setter\n    def x(self, v):\n        self.v = 1\n"
	const impls = "impl Debug for A {\n    fn fmt(&self) {\n        w(1);\n    }\n}\nimpl Display for A {\n    fn fmt(&self) {\n        w(2);\n    }\n}\n"
	for name, c := range map[string]struct {
		path, text, reply string
		shown             []int // lines
		old, new          string
	}{
		"the shown one":          {"m.py", shapes, fenced(halved), []int{6}, "* 2", "/ 2"},
		"the likelier suspect":   {"m.py", shapes, fenced(halved), []int{6, 2}, "* 2", "/ 2"},
		"the one that is named":  {"m.py", shapes, fenced(halved) + "`B.area` doubled.", []int{2, 6}, "* 2", "/ 2"},
		"a copy of its namesake": {"m.py", shapes, fenced("def area(self):\n    return self.a * self.a\n"), []int{6, 2}, " * 2", ""},
		"after a quotation":      {"m.py", shapes, fenced("def area(self):\n    return self.a * self.a\n") + fenced(halved), []int{6}, "* 2", "/ 2"},
		"a setter":               {"m.py", property, fenced("def x(self, v):\n    self.v = v\n"), []int{3}, "v = 1", "v = v"},
		"a trait":                {"m.rs", impls, fenced("impl Display for A {\n    fn fmt(&self) {\n        w(3);\n    }\n}\n"), []int{2}, "w(2)", "w(3)"},
		"an overload": {
			"A.java", "class A {\n  int f(int a) {\n    return 1;\n  }\n  int f(long a) {\n    return 2;\n  }\n}\n",
			fenced("int f(long a) {\n  return 3;\n}\n"), []int{2}, "2", "3",
		},
		"a prototype": {
			"m.js", "A.prototype.f = function () {\n  return 1;\n};\nB.prototype.f = function () {\n  return 2;\n};\n",
			fenced("B.prototype.f = function () {\n  return 3;\n};\n"), []int{1}, "2", "3",
		},
		"a function and a method": {
			"m.go", "package m\nfunc (a A) F() int {\n\treturn 1\n}\nfunc F() int {\n\treturn 2\n}\n", fenced("func F() int {\n\treturn 3\n}\n"), []int{2}, "2", "3",
		},
		"the most alike": {
			"m.cc", "struct A {\n  int f() {\n    return a + 1;\n  }\n};\nstruct B {\n  int f() {\n    return b * c + 2;\n  }\n};\n",
			fenced("int f() {\n  return b * c + 3;\n}\n"), nil, "2", "3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var places []Place
			for _, line := range c.shown {
				places = append(places, Place{c.path, line, line + 1})
			}
			merged, err := merge(t, files{c.path: c.text}, c.reply, places...)
			check(t, merged, err, files{c.path: strings.Replace(c.text, c.old, c.new, 1)})
		})
	}
	_, err := merge(t, files{"m.py": shapes}, fenced(halved))
	if err == nil || !strings.Contains(err.Error(), "(m.py:2 in A, m.py:6 in B); write it inside its class") {
		t.Errorf("with nothing to go by, got %v", err)
	}
}
