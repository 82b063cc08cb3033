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
		resources = append(resources, resource{name: name})
	}
	for _, name := range w.Variables {
		resources = append(resources, resource{name: name, isVariable: true})
	}
	return resources
}

// withheldOf is the reverse of resourcesOf.
func withheldOf(resources []resource) (w sandbox.Withheld) {
	for _, r := range resources {
		if r.isVariable {
			w.Variables = append(w.Variables, r.name)
		} else {
			w.Paths = append(w.Paths, r.name)
		}
	}
	return w
}

// fewest returns the candidates that must be added to given for enough to return true. The
// caller knows that all of them together are enough, and that given alone is not.
// Each call of enough may cost a run, so it halves the candidates and does not try each.
func fewest(given, candidates []resource, enough func([]resource) bool) []resource {
	if len(candidates) == 1 {
		return candidates
	}
	// Paths are the likelier cause, so the first split parts them from the variables.
	half := len(candidates) / 2
	if first := slices.IndexFunc(candidates, func(r resource) bool { return r.isVariable }); first > 0 {
		half = first
	}
	left, right := candidates[:half], candidates[half:]
	if enough(slices.Concat(given, left)) {
		return fewest(given, left, enough)
	}
	// Something on the right is needed. Find it with all of the left given, then see
	// what is still needed of the left.
	fromRight := fewest(slices.Concat(given, left), right, enough)
	if enough(slices.Concat(given, fromRight)) {
		return fromRight
	}
	fromLeft := fewest(slices.Concat(given, fromRight), left, enough)
	return slices.Concat(fromLeft, fromRight)
}
