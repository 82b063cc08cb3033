package trial

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

// Services describes what a run could not connect to, each service once.
func (t *Tester) Services(ctx context.Context, addresses []string) (services []sandbox.Service) {
	// Of localhost's two addresses, this is the one that people write.
	addresses = slices.Clone(addresses)
	slices.SortStableFunc(addresses, func(a, b string) int { return strings.Count(a, "[") - strings.Count(b, "[") })
	for _, address := range addresses {
		if !slices.ContainsFunc(services, func(s sandbox.Service) bool { return sandbox.SameService(s.Address, address) }) {
			services = append(services, t.Box.Service(ctx, address))
		}
	}
	return services
}

// IsEngineSocket reports whether an address starts containers. Whoever reaches it can do anything on this machine.
func IsEngineSocket(address string) bool {
	return slices.ContainsFunc([]string{"docker", "podman", "containerd", ":2375", ":2376"}, func(word string) bool { return strings.Contains(address, word) })
}

// worthOffering returns the addresses that are closed, could be opened, and may have something behind them.
func (t *Tester) worthOffering(ctx context.Context, addresses []string, failsOnIt bool) (offered []string) {
	for _, s := range t.Services(ctx, addresses) {
		seemsNeeded := failsOnIt && !s.Stopped
		mayRun := s.Running || seemsNeeded
		canOpen := !s.Open && s.WhyClosed == ""
		isBarred := IsEngineSocket(s.Address) || slices.Contains(t.declined, s.Address)
		if isBarred {
			continue
		}
		if mayRun && canOpen {
			offered = append(offered, s.Address)
		}
	}
	return offered
}

// offerServices asks whether the tests of a failing run may reach what they tried to. If the
// user agrees, it opens the sandbox, keeps the answer and returns errOpened.
func (t *Tester) offerServices(ctx context.Context, report *testrun.Report) error {
	if report.Status == testrun.Passed {
		return nil
	}
	addresses := slices.Clone(report.Unreached)
	failsOnIt := false
	for _, failure := range slices.Concat(report.Failures(), report.Troubles()) {
		failsOnIt = failsOnIt || testrun.IsConnectionFailure(failure.Message)
		if address := testrun.AddressIn(failure.Message); address != "" && len(addresses) < maxOffered {
			addresses = append(addresses, address)
		}
	}
	return t.offer(ctx, "", nil, t.worthOffering(ctx, addresses, failsOnIt))
}

// servicesDetail is what the user must know before they open a service.
func servicesDetail(addresses []string) string {
	return "A trial runs code that nobody has approved. What it writes to " + safetext.Line(phrase.List(addresses)) + " stays there.\n"
}

// noteClosedServices says which of the config's services this sandbox cannot open.
func (t *Tester) noteClosedServices(ctx context.Context) {
	for _, address := range t.Config.Sandbox.Services {
		if s := t.Box.Service(ctx, address); s.WhyClosed != "" {
			t.Progress.Notice("sandbox.services: %s stays closed: %s", address, s.WhyClosed)
		}
	}
}
