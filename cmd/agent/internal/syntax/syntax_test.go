package syntax

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTokens(t *testing.T) {
	// Each want is the tokens with "·" between them; a string is shown in «», a
	// comment in ‹›.
	for _, tt := range []struct{ path, text, want string }{
		{"a.py", `x//=2.5e-3 # a "b"`, `x·//=·2.5e-3·‹# a "b"›`},
		{"a.py", `rb'\'' + '''a'` + "\n" + `b'''`, `«rb'\''»·+·«'''a'` + "\n" + `b'''»`},
		{"a.py", `f"{d["k"]:#>{w}} {{" + f'{x:"}'`, `«f"{d["k"]:#>{w}} {{"»·+·«f'{x:"}'»`},
		{"a.py", "f'{' + a\nb", "«f'{'»·+·a·b"},
		{"a.py", "'lost\nx", "«'lost»·x"},
		{"a.py", "0xE-1+größe", "0xE·-·1·+·größe"},
		{"a.go", "`a\\`+'\\''&^b/*c*/<-d", "«`a\\`»·+·«'\\''»·&^·b·‹/*c*/›·<-·d"},
		{"a.js", `a/b/c;x=/[/]\//g.test(s)`, `a·/·b·/·c·;·x·=·«/[/]\//g»·.·test·(·s·)`},
		{"a.js", `if(a)/'/;(a)/2/i++/3`, `if·(·a·)·«/'/»·;·(·a·)·/·2·/·i·++·/·3`},
		{"a.js", "`a${`}${b}`+'`'}`+this.#c?.d??e", "«`a${`}${b}`+'`'}`»·+·this·.·#c·?.·d·??·e"},
		{"a.js", "a.return/2/b?.5:1", "a·.·return·/·2·/·b·?·.5·:·1"},
		{"a.jsx", `x=<p a="}>" b={c>1}>don't<br/></p>;a<b`, `x·=·«<p a="}>" b={c>1}>don't<br/></p>»·;·a·<·b`},
		{"a.ts", "x=<T>y!/2/z", "x·=·<·T·>·y·!·/·2·/·z"},
		{"a.rs", `&'a x,'a','\'',b'"','é'`, `&·'a·x·,·«'a'»·,·«'\''»·,·«b'"'»·,·«'é'»`},
		{"a.rs", `br##"a"#"##/*a/*b*/c*/r#fn`, `«br##"a"#"##»·‹/*a/*b*/c*/›·r#fn`},
		{"a.rs", "0..=1.5+1.max(t.0.1)+1usize-1", "0·..=·1.5·+·1·.·max·(·t·.·0·.·1·)·+·1usize·-·1"},
		{"A.java", "\"\"\"\n\"a\"\"\"+'\"'>>>=1L", "«\"\"\"\n\"a\"\"\"»·+·«'\"'»·>>>=·1L"},
	} {
		var got []string
		for _, token := range Parse(tt.path, tt.text).Tokens {
			switch token.Kind {
			case String:
				token.Text = "«" + token.Text + "»"
			case Comment:
				token.Text = "‹" + token.Text + "›"
			}
			got = append(got, token.Text)
		}
		if joined := strings.Join(got, "·"); joined != tt.want {
			t.Errorf("%s: %s\n got %s\nwant %s", tt.path, tt.text, joined, tt.want)
		}
	}
}

func outlineOf(f *File) []string {
	var funcs []string
	for _, fn := range f.Funcs {
		funcs = append(funcs, fmt.Sprintf("%s.%s:%d-%d", fn.Owner, fn.Name, fn.Line, fn.EndLine))
	}
	return funcs
}

func TestOutline(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"a.py", `class A:
    @cached
    async def f(self,
a: int = 1) -> dict[str, int]:
        def g(): return '''
def no():'''
# margin
        return 1 + \
2

    # about h
def h(): pass`, "A.f:3-9 f.g:5-6 .h:12-12"},
		{"a.py", "    def lone(a):\n        return (a\n    def next(): pass\n", ".lone:1-2 .next:3-3"},
		{"a.go", `func asm(a int)
type F func(int) int
func (l *List[T]) Len() interface{ N() } {
	f := func() {}
}
var hook = func(
) {}
func Map[T any](a struct{}) { f(a
}
func cut() {
	x`, "List.Len:3-5 .hook:6-7 .Map:8-9 .cut:10-11"},
		{"a.ts", `export default async function* gen<T extends { a: 1 }>(a = {}): Promise<{ b: T }> {
  if (a) { const inner = x => x
    + 1
    run() }
}
class Box<T> extends mix(Base) {
  @log()
  static get size(): { n: number } { for (;;) {} try {} catch (e) {} }
  catch(f: (a: T) => void) {}
  #hide = async (a): Promise<T> => {
  }
  abstract none(): void
}
const typed: Fn<(a) => b> = function () {}
exports.o = { m() {}, p: (a) => [a,
  1], q: (a) }
type G = (a: number) => string
test('x', function () {})
function curry(): (a: T) => void { }`,
			".gen:1-5 gen.inner:2-3 Box.size:8-8 Box.catch:9-9 Box.#hide:10-11 .typed:14-14 .m:15-15 .p:15-16 .curry:19-19"},
		{"a.rs", `impl<'a, T: Into<Vec<u8>>> fmt::Display for Wrap<'a, T> where T: Copy {
    #[inline]
    pub(crate) const
    fn get<const N: usize>(f: fn(u8) -> [u8; N]) -> impl Fn() {
        fn inner() { '{'; }
    }
}
trait Shape: Sized { fn none(&self); fn area(&self) {} }`, "Wrap.get:3-6 get.inner:5-5 Shape.area:8-8"},
		{"A.java", `class A<T> {
    @Override @a.B(c = {1})
    public static <U extends List<U>>
    Map<U, int[]> f(@N int a) throws X, Y {
        if (a) { new Thread(a) { public void run() {} }; }
    }
    A() {}
    abstract void none();
    enum E { ONE(1) { int n() {} }, TWO(2) {} }
    record R(int a) { R { } }
}`, "A.f:3-6 f.run:5-5 A.A:7-7 E.n:9-9 R.R:10-10"},
		{"A.java", "int lone(int a) {\n}", ".lone:1-2"},
	} {
		if got := strings.Join(outlineOf(Parse(tt.path, tt.text)), " "); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestFuncAt(t *testing.T) {
	f := Parse("a.py", "x = 1\ndef a():\n    def b():\n        pass  # end\n    return b\n")
	for line, want := range []string{1: "", 2: "a", 3: "b", 4: "b", 5: "a", 6: ""} {
		got := ""
		if fn := f.FuncAt(line); fn != nil {
			got = fn.Name
		}
		if got != want {
			t.Errorf("line %d is in %q, want %q", line, got, want)
		}
	}
	if b := f.FuncAt(3); f.Text[b.Start:b.End] != "    def b():\n        pass  # end\n" {
		t.Errorf("b is %q", f.Text[b.Start:b.End])
	}
	if Parse("a.rb", "def a; end") != nil {
		t.Error("parsed an unknown language")
	}
}

func TestTestSpans(t *testing.T) {
	for _, tt := range []struct {
		path, text string
		want       []string
	}{
		{"a.py", "def f():\n '''Doc.\n\n >>> f()\n 1\n\n More.\n '''\n", []string{" >>> f()\n 1\n"}},
		{"a.rs", "/// ```\n/// f();\n/// ```\n/// ```text\n/// a\n/// ```\n#[cfg(not(test))] fn f() {}\n" +
			"#[cfg(test)] use a;\n#[ignore] #[tokio::test] async fn t() {}\n#[cfg(all(unix, test))] mod m { #[test] fn u() {} }",
			[]string{
				"/// ```\n/// f();\n/// ```", "#[cfg(test)] use a;", "#[ignore] #[tokio::test] async fn t() {}",
				"#[cfg(all(unix, test))] mod m { #[test] fn u() {} }",
			}},
		{"a.rs", "#![cfg(test)]\nfn a() {}\nfn b() {}", []string{"#![cfg(test)]\nfn a() {}\nfn b() {}"}},
		{"a.rs", "#[cfg_attr(test, derive(Debug))] struct A {}", nil},
	} {
		var got []string
		for _, s := range Parse(tt.path, tt.text).TestSpans() {
			got = append(got, tt.text[s.Start:s.End])
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}

// check returns the first way in which parsing text breaks the package's contract.
func check(text string) error {
	for _, path := range []string{"a.py", "a.go", "a.js", "a.ts", "a.rs", "A.java"} {
		f := Parse(path, text)
		end := 0
		for _, t := range append(f.Tokens, Token{Offset: len(text), Line: 1 + strings.Count(text, "\n")}) {
			if t.Offset < end || strings.Trim(text[end:t.Offset], " \t\n\v\f\r") != "" || t.Kind != 0 && t.Text == "" ||
				text[t.Offset:t.End()] != t.Text || t.Line != 1+strings.Count(text[:t.Offset], "\n") {
				return fmt.Errorf("%s: misplaced token %+v", path, t)
			}
			end = t.End()
		}
		spans := f.TestSpans()
		for _, fn := range f.Funcs {
			if spans = append(spans, Span{fn.Start, fn.End}); fn.Line > fn.EndLine || fn.NameIndex >= fn.Body || fn.Body > fn.Last {
				return fmt.Errorf("%s: misplaced function %+v", path, fn)
			}
		}
		for _, s := range spans {
			if s.Start >= s.End || s.End > len(text) {
				return fmt.Errorf("%s: misplaced span %+v", path, s)
			}
		}
	}
	return nil
}

func TestAnyTextParses(t *testing.T) {
	pieces := append(strings.Fields("def class func fn function impl const async throws record pub a b 1 . 0x "+
		"( ) [ ] { } < > </ /> => = : ; , @ # ! #[test] #![cfg(test)] ' \" ''' f\" r#\" ` ${ \\ / // /* */ /// ``` >>> \xff é"),
		" ", " ", " ", "\n", "\n  ", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), 20, 20).Draw(t, "texts") {
			for _, gap := range []string{"", " "} {
				if err := check(strings.Join(parts, gap)); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("def f(a):\n return f'{a}'\nfunc (a A) f() {`${/a/}`}\n#[test] fn a<'a>() {} const a = (b): c => <p/>")
	f.Fuzz(func(t *testing.T, text string) {
		if err := check(text); err != nil {
			t.Fatal(err)
		}
	})
}
