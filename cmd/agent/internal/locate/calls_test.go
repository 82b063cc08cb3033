package locate

import (
	"strconv"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

const manyCalls = `
-- shop.py --
def net(price):
    if price > 5:
        return price * 2
    return price * 3
-- test_shop.py --
def test_it():
    assert sum(map(net, [1])) == 3
    assert sum(map(net, range(9))) == 1
`

func (s *scene) callOfNet(price int) testrun.Call {
	s.Helper()
	last, result := "price * 3", price*3
	if price > 5 {
		last, result = "price * 2", price*2
	}
	call := s.call("net", last, strconv.Itoa(price), strconv.Itoa(result))
	call.Lines = []int{s.at("if price").Line, s.at(last).Line}
	return call
}

func TestTheCallThatGoesItsOwnWayIsShownFirstWithOneThatPassed(t *testing.T) {
	s := newScene(t, manyCalls)
	var calls []testrun.Call
	for _, price := range []int{0, 1, 2, 3, 4, 6, 5} {
		calls = append(calls, s.callOfNet(price))
	}
	ran := []string{"if price", "price * 2", "price * 3"}
	failure := s.failedAt("test_it", "range(9)")
	failure.Message, failure.Lines = "assert 57 == 1", s.ran("", testrun.Fail, ran...).Lines
	failure.Steps = []testrun.Step{s.step("[1]", []string{"if price", "price * 3"}, s.callOfNet(1)), s.step("range(9)", ran, calls...)}
	e := s.gather(Options{}, failure)
	const want = "net(price=6) returned 12\nFor a check that passed, net(price=1) returned 3\n"
	if got := e.Values(e.Suspects()[0], 500); !strings.HasPrefix(got, want) {
		t.Errorf("values = %q, want them to start with %q", got, want)
	}
}

func TestATestThatTripsOverItsOwnSetUpDrawsNoSuspicion(t *testing.T) {
	s := newScene(t, manyCalls+"\ndef test_other(patch):\n    patch.set(stdin)\n")
	failure := s.failedAt("test_it", "range(9)")
	failure.Lines = s.ran("", testrun.Fail, "if price", "price * 3").Lines
	other := s.failedAt("test_other", "patch.set")
	other.Message, other.Lines = "AttributeError: no setter", s.ran("", testrun.Fail, "patch.set").Lines
	other.Steps = []testrun.Step{s.step("patch.set", []string{"patch.set"})}
	text, _ := s.gather(Options{}, other, failure).Brief(9000, 0)
	wantText(t, text, []string{"FAIL test_it", "range(9)"}, []string{"no setter"})
}

func TestAStackCountsAsRunThoughTheTraceEndedSooner(t *testing.T) {
	s := newScene(t, "-- a.py --\ndef early():\n    return 1 + 1\n\ndef late(n):\n    return n.crash()\n"+
		"-- test_a.py --\ndef test_it():\n    early()\n    late(1)\n")
	failure := s.failedAt("test_it", "late(1)")
	failure.Frames = []testrun.Place{s.at("n.crash"), s.at("late(1)")}
	failure.Lines = s.ran("", testrun.Fail, "1 + 1").Lines
	if e := s.gather(Options{}, failure); e.Suspects()[0].Name != "late" || !e.Leads() {
		t.Errorf("suspects = %v", e.Suspects())
	}
}
