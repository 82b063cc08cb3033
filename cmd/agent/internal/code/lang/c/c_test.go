package c

import (
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("a.cc", `R"x(a")x" u8"b" L'c' 1'000 p->q`, `«R"x(a")x"»·«u8"b"»·«L'c'»·1'000·p·->·q`)
	check.Tokens("a.c", "#include <a/b.h> // c\n#define N 5\n#define M { \\\n }\n", "#include <a/b.h>·‹// c›·#define·N·5·‹#define M { \\\n }›")
	check.Tokens("a.c", "#if 0\ndon't {\n#endif\nx", "‹#if 0\ndon't {›·‹#endif›·x")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("a.c", `int none(void);
DECLARE(x)
static struct node *
first(struct node *new, int (*class)(int)) {
#ifdef A
  if (a) {
#else
  if (b) {
#endif
    each(a, b) { c(); }
  }
}
API(char *) print(const T *item) __attribute__((pure)) {}
int old(a, b) int a; char *b; {}
struct s table[] = { {1} };`, ".first:3-12 .print:13-13 .old:14-14")
	check.Funcs("a.cc", "namespace { A operator } f() {}", ".f:1-1")
	check.Funcs("a.cc", `namespace n {
template <typename T, bool = A<T>::v && B>
class API Box final : public Base<T> {
 public:
  Box() : a{1}, b(2) {}
  bool operator==(const Box& o) const noexcept { T c(1); }
  int operator()(int a) GUARDED(mu) { return [&](int b) { return b; }(a); }
  void locked() GUARDED(mu) {} virtual void none() = 0;
};
template <typename T>
auto Box<T>::get() const -> std::vector<T> {}
}
extern "C" { void plain() {} }
TEST(Suite, Adds) {}`, "Box.Box:5-5 Box.operator:6-6 Box.operator:7-7 Box.locked:8-8 Box.get:11-11 .plain:13-13 Suite.Adds:14-14")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("a.cc", "void f() { T *a = (T *)b * c; if (a && d[0]) g<int>(e < h, (i) - j); }", syntax.Binary, "(T *)b * c | a && d[0] | e < h | (i) - j")
	check.Nodes("a.cc", "void f(const char *a, int b[], void (*c)(int)) { unsigned d = 1, *e; for (auto& [g, h] : a) std::map<A, B> i{}; }", syntax.Binding, "a | b | c | d | e | g | h | i")
	check.Nodes("a.cc", "void f() { if constexpr (a) b(); else c(); fail: if (d) goto fail; }", syntax.If, "if constexpr (a) b(); else c(); | if (d) goto fail;")
	check.Nodes("a.cc", "#define N (4 + 1)\nenum { A = N * 2, B };\nint a[N - 1];", syntax.Binary, "4 + 1 | N * 2 | N - 1")
	check.Nodes("a.cc", "#include \"a.h\"\nusing std::max;", syntax.Import, `#include "a.h" | using std::max;`)
}
