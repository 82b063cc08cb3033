package draft

import "testing"

func TestAnAdditionThatTouchesAnOldTestIsNoNewTest(t *testing.T) {
	const old, more = "def test_a():\n    assert f()\n", "def test_b():\n    pass\n"
	for _, after := range []string{
		"@skip\n" + old + more,
		"def test_a():\n    return\n    assert f()\n" + more,
		old + "def test_a():\n    pass\n",
		old + "f = lambda: 1\n",
		"def test_a():\n    assert 1\n" + more,
		"'\x27'\n" + old + "'\x27'\n" + more,
		"class Hidden:\n" + more,
	} {
		if OnlyAddsTests("test_a.py", old, after) {
			t.Errorf("it accepts:\n%s", after)
		}
	}
}
