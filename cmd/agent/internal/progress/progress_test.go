package progress

import (
	"slices"
	"testing"
)

func TestAWaitCountsTestsBetweenItsBeginningAndItsEnd(t *testing.T) {
	var got []Event
	wait := Stream(func(e Event) { got = append(got, e) }).Wait("running")
	ended := wait.CountTests(3)
	ended(false)
	ended(true)
	wait.Done()
	want := []Event{Began{wait}, Advanced{wait, 1, 3, "1 run, 0 failed"}, Advanced{wait, 2, 3, "2 run, 1 failed"}, Ended{wait}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
