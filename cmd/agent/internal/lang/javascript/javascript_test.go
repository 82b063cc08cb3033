package javascript

import (
	"testing"

	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/syntax/syntaxtest"
)

func parse(path, text string) *syntax.File { return syntax.Parse(&Language().Grammar, path, text) }

func TestTokens(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"a.js", `a/b/c;x=/[/]\//g.test(s)`, `a·/·b·/·c·;·x·=·«/[/]\//g»·.·test·(·s·)`},
		{"a.js", `if(a)/'/;(a)/2/i++/3`, `if·(·a·)·«/'/»·;·(·a·)·/·2·/·i·++·/·3`},
		{"a.js", "`a${`}${b}`+'`'}`+this.#c?.d??e", "«`a${»·«`}${»·b·«}`»·+·«'`'»·«}`»·+·this·.·#c·?.·d·??·e"},
		{"a.js", "a.return/2/b?.5:1", "a·.·return·/·2·/·b·?·.5·:·1"},
		{"a.jsx", `x=<p a="}>" b={c>1}>don't<br/></p>;a<b`, `x·=·«<p a="}>" b={»·c·>·1·«}>don't<br/></p>»·;·a·<·b`},
		{"a.ts", "x=<T>y!/2/z", "x·=·<·T·>·y·!·/·2·/·z"},
	} {
		if got := syntaxtest.Tokens(parse(tt.path, tt.text)); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestFunctions(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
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
	} {
		if got := syntaxtest.Funcs(parse(tt.path, tt.text)); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestTree(t *testing.T) {
	for _, tt := range []struct {
		path, text string
		kind       syntax.Kind
		want       string
	}{
		{"a.jsx", "x = <b c={d * 2}>e - f {a - b}</b>", syntax.Binary, "d * 2 | a - b"},
		{"a.js", "x = `${a - b} - ${c}`", syntax.Binary, "a - b"},
		{"a.js", "const { a, b: c, d = e } = f, [g] = h; for (const i of j) k((l, m) => l)", syntax.Binding, "a | c | d | g | i | l | m"},
		{"a.js", "a = b\n  .c()\n++d\nif (e) return\nf()", syntax.Simple, "a = b\n  .c() | ++d | return | f()"},
		{"a.ts", "let x: Map<A, B> = f<A>(y as T, a < b)", syntax.Binary, "a < b"},
		{"a.js", "x = a ? b : c ? d : e", syntax.Conditional, "a ? b : c ? d : e | c ? d : e"},
	} {
		if got := syntaxtest.Nodes(parse(tt.path, tt.text), tt.kind); got != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}
