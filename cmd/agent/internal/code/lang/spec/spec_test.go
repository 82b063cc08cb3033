package spec

import (
	"fmt"
	"testing"
)

func TestCategories(t *testing.T) {
	types := Categories{Unknown: "any", Number: "int float"}
	for name, want := range map[string]string{"float": "1 true", "any": "0 true", "flo": "0 false"} {
		if got := fmt.Sprint(types.Of(name)); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestPhrases(t *testing.T) {
	p := Phrases{"ab", "yz"}
	for text, want := range map[string]string{"abc": "true true false", "xyz": "true false true", "b": "false false false"} {
		if got := fmt.Sprint(p.In(text), p.Start(text), p.End(text)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
