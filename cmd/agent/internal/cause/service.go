package cause

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// lackOfService finds a connection that a failure's message speaks of.
func (q *Inquiry) lackOfService(ctx context.Context, failure testrun.Test, report *testrun.Report) (_ testrun.Lack, found bool) {
	message := failure.Message + "\n" + failure.Output
	wasStopped := slices.Contains(report.Unreached, sandbox.AnyAddress) && strings.Contains(message, "not permitted")
	if !testrun.IsConnectionFailure(message) && !wasStopped {
		return testrun.Lack{}, false
	}
	if host, isLookUp := testrun.UnfoundHost(message); isLookUp {
		host = cmp.Or(host, "HOST")
		text := fmt.Sprintf("the tests look up a host, and the sandbox has no network; to let them reach it, put sandbox.services: [%s:PORT] in your own config", host)
		if q.Services(ctx, []string{host + ":80"})[0].Open {
			text = "the tests look up a host that is not found; check its name, and this machine's network"
		}
		return testrun.Lack{Name: host, Text: text}, true
	}
	addresses := report.Unreached
	if address := testrun.AddressIn(message); address != "" {
		addresses = []string{address}
	}
	test := q.text(failure.Place.Path)
	makesUpTheError := report.Unreached == nil && spec.Phrases{"Refused", "REFUSED", "refused"}.In(test)
	services := q.servicesBeyond(ctx, failure, addresses)
	if makesUpTheError || addresses != nil && len(services) == 0 {
		return testrun.Lack{}, false
	}
	if addresses == nil {
		return testrun.Lack{Text: "a connection is refused; start the service that the tests need, and name it under sandbox.services in your own config"}, true
	}
	return lackOf(services), true
}

// servicesBeyond describes some addresses, but for a port that the system has picked for a test's own server.
func (q *Inquiry) servicesBeyond(ctx context.Context, failure testrun.Test, addresses []string) []sandbox.Service {
	const firstPickedPort = 32768
	hasOwnServer := serves().MatchString(q.text(failure.Place.Path))
	return slices.DeleteFunc(q.Services(ctx, addresses), func(s sandbox.Service) bool {
		port, _ := strconv.Atoi(portOf(s.Address))
		return hasOwnServer && s.Stopped && port >= firstPickedPort
	})
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// lackOf says why the tests do not reach some services. It speaks of the one that is likeliest to matter.
func lackOf(services []sandbox.Service) testrun.Lack {
	s := services[max(slices.IndexFunc(services, func(s sandbox.Service) bool { return s.Running && !s.Open }), 0)]
	open := fmt.Sprintf("put sandbox.services: [%s] in your own config", quoted(s.Address))
	why := ""
	switch {
	case s.Open && s.Running:
		why = "which refuses them; see that service's log"
	case s.Open:
		why = "where nothing answers; start that service"
	case trial.IsEngineSocket(s.Address):
		why = "which the sandbox keeps closed, since it can start anything; start the containers yourself, and name their ports under sandbox.services in your own config"
	case s.WhyClosed != "":
		why = "but " + s.WhyClosed
	case s.Stopped:
		why = "where nothing answers; start that service, and " + open
	default:
		why = "which the sandbox keeps closed; to open it, " + open
	}
	return testrun.Lack{Name: portOf(s.Address), Text: "the tests connect to " + s.Address + ", " + why}
}

func quoted(address string) string {
	if strings.HasPrefix(address, "[") {
		return `"` + address + `"`
	}
	return address
}

// FindSilentServices finds the faults that come from a connection whose error the code has
// swallowed. unreached runs some tests, and returns what they could not connect to.
//
// Where something runs at that address, the tests would have gone another way outside the
// sandbox. Where nothing does, it counts if other tests say that they fail on it, or if the
// passing tests do not try it too.
func (q *Inquiry) FindSilentServices(ctx context.Context, causes []Cause, report *testrun.Report, unreached func([]testrun.Test) ([]string, error)) error {
	const sampleSize = 20
	faults := Of(causes, Fault)
	if report.Unreached == nil || faults == nil {
		return nil
	}
	var harmless []string
	if passing := testrun.Spread(report.With(testrun.Pass), sampleSize); len(passing) > 0 {
		var err error
		if harmless, err = unreached(passing); err != nil {
			return err
		}
	}
	q.silent = map[string]Cause{}
	for _, c := range faults {
		if c.Tests() == nil {
			continue
		}
		addresses, err := unreached(testrun.Spread(c.Tests(), sampleSize))
		if err != nil {
			return err
		}
		services := slices.DeleteFunc(q.servicesBeyond(ctx, c.Tests()[0], addresses), func(s sandbox.Service) bool {
			isNamed := slices.ContainsFunc(causes, func(c Cause) bool { return c.Text == lackOf([]sandbox.Service{s}).Text })
			return !s.Running && !isNamed && slices.Contains(harmless, s.Address)
		})
		for _, test := range c.Tests() {
			if len(services) > 0 {
				q.silent[test.Name] = Cause{Kind: SetUp, Text: lackOf(services).Text}
			}
		}
	}
	return nil
}
