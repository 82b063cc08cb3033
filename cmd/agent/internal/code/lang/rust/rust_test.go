package rust

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("a.rs", `&'a x,'a','\'',b'"','é'`, `&·'a·x·,·«'a'»·,·«'\''»·,·«b'"'»·,·«'é'»`)
	check.Tokens("a.rs", `br##"a"#"##/*a/*b*/c*/r#fn`, `«br##"a"#"##»·‹/*a/*b*/c*/›·r#fn`)
	check.Tokens("a.rs", "0..=1.5+1.max(t.0.1)+1usize-1", "0·..=·1.5·+·1·.·max·(·t·.·0·.·1·)·+·1usize·-·1")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("a.rs", `impl<'a, T: Into<Vec<u8>>> fmt::Display for Wrap<'a, T> where T: Copy {
    #[inline]
    pub(crate) const
    fn get<const N: usize>(f: fn(u8) -> [u8; N]) -> impl Fn() {
        fn inner() { '{'; }
    }
}
trait Shape: Sized { fn none(&self); fn area(&self) {} }`, "Wrap.get:3-6 get.inner:5-5 Shape.area:8-8")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("a.rs", "let x: Vec<u8> = f::<u8>(|a| a as u8 + 1, 0..n - 1);", syntax.Binary, "a as u8 + 1 | 0..n - 1 | n - 1")
	check.Nodes("a.rs", "if let Some(a) = b { match a { Less => 1, E::V(c) if c > 0 => { 2 } } }", syntax.Binding, "a | c")
	check.Nodes("a.rs", "for i in v { p = Point { x: i }; }", syntax.List, "Point { x: i }")
	check.Nodes("a.rs", "let a = if b { 1 } else { 2 }; assert!(a > 0);", syntax.Call, "assert!(a > 0)")
}

func TestInnerTests(t *testing.T) {
	for _, tt := range []struct {
		path, text string
		want       []string
	}{
		{"a.rs", "/// ```\n/// f();\n/// ```\n/// ```text\n/// a\n/// ```\n#[cfg(not(test))] fn f() {}\n" +
			"#[cfg(test)] use a;\n#[ignore] #[tokio::test] async fn t() {}\n#[cfg(all(unix, test))] mod m { #[test] fn u() {} }",
			[]string{
				"/// ```\n/// f();\n/// ```", "#[cfg(test)] use a;", "#[ignore] #[tokio::test] async fn t() {}",
				"#[cfg(all(unix, test))] mod m { #[test] fn u() {} }",
			}},
		{"a.rs", "#![cfg(test)]\nfn a() {}\nfn b() {}", []string{"#![cfg(test)]\nfn a() {}\nfn b() {}"}},
		{"a.rs", "/** ```\n*/ fn a() {}\n/// ```\n/// b();\n/// ```\nfn b() {}", []string{"/// ```\n/// b();\n/// ```"}},
		{"a.rs", "#![allow(a)]\n#[cfg(test)] mod t;", []string{"#[cfg(test)] mod t;"}},
		{"a.rs", "#[cfg_attr(test, derive(Debug))] struct A {}", nil},
	} {
		var got []string
		for _, s := range Language().TestsIn(syntax.Parse(&Language().Grammar, tt.path, tt.text)) {
			got = append(got, tt.text[s.Start:s.End])
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}
