package swap

import (
	"strings"
	"testing"
)

func TestAQuoteIsFinishedFromTheCode(t *testing.T) {
	code := strings.Split(`function merge(target, source) {
    if (typeof source !== 'object') {
        target.push(source);
    } else {

        target.count += 1;
    }
    keys.forEach(function (key) {
        a(key);
    });
    return target;
}`, "\n")
	for begun, want := range map[string]struct {
		quote
		landmark string
	}{
		"if (typeof target !== 'object') {": {quote{1, 7}, "keys.forEach(function (key) {"},
		"target.push(source);":              {quote{2, 3}, ""},
		"keys.forEach(func":                 {quote{7, 10}, "return target;"},
		"function merge(target, source) {":  {quote{0, 1}, "if (typeof source !== 'object') {"},
		"return target;\n}\nmore":           {quote{10, 12}, ""},
	} {
		got, ok := finishQuote(code, strings.Split(begun, "\n"))
		if !ok || got != want.quote || got.landmark(code) != want.landmark {
			t.Errorf("%q gives %v and %q, want %v", begun, got, got.landmark(code), want)
		}
	}
	for _, begun := range [][]string{nil, {"assert_eq!(1.0, x);"}} {
		if got, ok := finishQuote(code, begun); ok {
			t.Errorf("%q gives %v", begun, got)
		}
	}
}
