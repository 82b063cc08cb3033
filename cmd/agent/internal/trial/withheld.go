package trial

import (
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
)

// A resource is one path or environment variable that the sandbox withholds.
type resource struct {
	name       string
	isVariable bool
}

// gitFolder is the resource that a command needs in order to ask git anything.
var gitFolder = resource{name: ".git"}

// resourcesOf lists the paths first, and then the variables.
func resourcesOf(w sandbox.Withheld) (resources []resource) {
	for _, name := range w.Paths {
		resources = append(resources, resource{name, false})
	}
	for _, name := range w.Variables {
		resources = append(resources, resource{name, true})
	}
	return resources
}

func withheldOf(resources []resource) (w sandbox.Withheld) {
	for _, t := range resources {
		if t.isVariable {
			w.Variables = append(w.Variables, t.name)
		} else {
			w.Paths = append(w.Paths, t.name)
		}
	}
	return w
}

// fewest returns the candidates that must be added to given for it to be enough. The
// caller knows that all of them together are enough, and that given alone is not.
func fewest(given, candidates []resource, enough func([]resource) bool) []resource {
	if len(candidates) == 1 {
		return candidates
	}
	// Paths are the likelier cause, so the first split parts them from the variables.
	half := len(candidates) / 2
	if first := slices.IndexFunc(candidates, func(t resource) bool { return t.isVariable }); first > 0 {
		half = first
	}
	left, right := candidates[:half], candidates[half:]
	if enough(slices.Concat(given, left)) {
		return fewest(given, left, enough)
	}
	right = fewest(slices.Concat(given, left), right, enough)
	if enough(slices.Concat(given, right)) {
		return right
	}
	return slices.Concat(fewest(slices.Concat(given, right), left, enough), right)
}
