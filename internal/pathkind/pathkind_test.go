package pathkind

import "testing"

func TestKinds(t *testing.T) {
	for want, paths := range map[[2]bool][]string{
		{true, false}: {"test_a.py", "Tests/helper.py", "conftest.py", "a/b_test.go", "a.spec.ts", "src/test/java/A.java", "ATest.java", "src/tests.rs", "p/testdata/x",
			"Calc.Tests/Helpers.cs", "CalcTests.cs", "calc_spec.rb", "CalcTest.php", "CalcTests.swift", "calc_test.cc", "calc_unittest.cxx", "calc_test.exs",
			"CalcSpec.scala", "TestCalc.kt", "calc_SUITE.erl", "t/calc.t", "calc.bats", "test-calc.R", "CalcIT.java"},
		{false, true}: {".github/workflows/ci.yml", ".gitlab-ci.yml", "Jenkinsfile", "appveyor.yml"},
		{}:            {"latest.py", "contest.go", "testing.go", "Contest.java", "src/main/java/TestTube.java", "attestation/a.js", "spec.rb", "api.spec.yaml", "Testament.cs", "EDIT.c"},
	} {
		for _, p := range paths {
			if got := [2]bool{IsTest(p), IsCI(p)}; got != want {
				t.Errorf("%s: test and CI are %v", p, got)
			}
		}
	}
}
