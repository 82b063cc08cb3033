package pathkind

import "testing"

func TestKinds(t *testing.T) {
	for want, paths := range map[[3]bool][]string{
		{true, false, false}: {"test_a.py", "Tests/helper.py", "conftest.py", "a/b_test.go", "a.spec.ts", "src/test/java/A.java", "ATest.java", "src/tests.rs", "p/testdata/x",
			"Calc.Tests/Helpers.cs", "CalcTests.cs", "calc_spec.rb", "CalcTest.php", "CalcTests.swift", "calc_test.cc", "calc_unittest.cxx", "calc_test.exs",
			"CalcSpec.scala", "TestCalc.kt", "calc_SUITE.erl", "t/calc.t", "calc.bats", "test-calc.R", "CalcIT.java"},
		{false, true, false}: {".github/workflows/ci.yml", ".gitlab-ci.yml", "Jenkinsfile", "appveyor.yml"},
		{false, false, true}: {"Makefile", "a/package.json", "requirements-dev.txt", "go.mod", "Cargo.lock", ".cargo/config.toml", "vitest.config.ts"},
		{}:                   {"latest.py", "contest.go", "testing.go", "Contest.java", "src/main/java/TestTube.java", "attestation/a.js", "spec.rb", "api.spec.yaml", "Testament.cs", "EDIT.c"},
	} {
		for _, p := range paths {
			if got := [3]bool{IsTest(p), IsCI(p), IsBuild(p)}; got != want {
				t.Errorf("%s: test, CI and build are %v", p, got)
			}
		}
	}
}
