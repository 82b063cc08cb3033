package javascript

import (
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("a.js", `a/b/c;x=/[/]\//g.test(s)`, `a·/·b·/·c·;·x·=·«/[/]\//g»·.·test·(·s·)`)
	check.Tokens("a.js", `if(a)/'/;(a)/2/i++/3`, `if·(·a·)·«/'/»·;·(·a·)·/·2·/·i·++·/·3`)
	check.Tokens("a.js", "`a${`}${b}`+'`'}`+this.#c?.d??e", "«`a${»·«`}${»·b·«}`»·+·«'`'»·«}`»·+·this·.·#c·?.·d·??·e")
	check.Tokens("a.js", "a.return/2/b?.5:1", "a·.·return·/·2·/·b·?·.5·:·1")
	check.Tokens("a.jsx", `x=<p a="}>" b={c>1}>don't<br/></p>;a<b`, `x·=·«<p a="}>" b={»·c·>·1·«}>don't<br/></p>»·;·a·<·b`)
	check.Tokens("a.ts", "x=<T>y!/2/z", "x·=·<·T·>·y·!·/·2·/·z")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("a.ts", `export default async function* gen<T extends { a: 1 }>(a = {}): Promise<{ b: T }> {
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
		".gen:1-5 gen.inner:2-3 Box.size:8-8 Box.catch:9-9 Box.#hide:10-11 .typed:14-14 .m:15-15 .p:15-16 .curry:19-19")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("a.jsx", "x = <b c={d * 2}>e - f {a - b}</b>", syntax.Binary, "d * 2 | a - b")
	check.Nodes("a.js", "x = `${a - b} - ${c}`", syntax.Binary, "a - b")
	check.Nodes("a.js", "const { a, b: c, d = e } = f, [g] = h; for (const i of j) k((l, m) => l)", syntax.Binding, "a | c | d | g | i | l | m")
	check.Nodes("a.js", "a = b\n  .c()\n++d\nif (e) return\nf()", syntax.Simple, "a = b\n  .c() | ++d | return | f()")
	check.Nodes("a.ts", "let x: Map<A, B> = f<A>(y as T, a < b)", syntax.Binary, "a < b")
	check.Nodes("a.js", "x = a ? b : c ? d : e", syntax.Conditional, "a ? b : c ? d : e | c ? d : e")
}
