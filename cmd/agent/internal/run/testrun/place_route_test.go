package testrun

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

func TestAStackMayNameARoutesFile(t *testing.T) {
	const page, item = "src/routes/(shop)/[...rest]/+page.svelte", "pages/[id].vue"
	p := Project{Workspace: testproject.Open(t, testproject.Files{page: "", item: ""})}
	got := p.StackIn("TypeError: no\n    at total (/srv/app/" + page + ":12:5)\n    at /srv/app/" + item + ":3:1\n")
	if want := []Place{{page, 12}, {item, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
