package sandbox

import (
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A service counts the connections that say "hello".
type service struct {
	address string
	greeted atomic.Int32
}

func listen(t *testing.T, network, address string) *service {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { listener.Close() })
	s := &service{address: listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if _, err := io.ReadFull(conn, make([]byte, len("hello"))); err == nil {
					s.greeted.Add(1)
					_, _ = conn.Write([]byte("welcome"))
				}
			}()
		}
	}()
	return s
}

func withServices(t *testing.T, level Level, addresses ...string) *Sandbox {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	o := project(t)
	o.Services = addresses
	return open(t, level, o)
}

func TestARunReachesTheNamedServicesAndNoOthers(t *testing.T) {
	for _, level := range levels() {
		t.Run(string(level), func(t *testing.T) {
			named := listen(t, "tcp", "127.0.0.1:0")
			_, port, _ := net.SplitHostPort(named.address)
			otherPort := listen(t, "tcp", "127.0.0.1:0")
			dir := realPath(t.TempDir())
			namedSocket, otherSocket := listen(t, "unix", filepath.Join(dir, "a")), listen(t, "unix", filepath.Join(dir, "b"))
			s := withServices(t, level, named.address, namedSocket.address)
			cases := map[*service]string{named: "tcp", otherPort: "tcp", namedSocket: "unix", otherSocket: "unix"}
			if level != Seatbelt {
				cases[listen(t, "tcp", "127.0.0.2:"+port)] = "tcp"
			}
			for target, network := range cases {
				res, out := run(t, s, Job{Argv: do("greet", network, target.address)})
				isNamed := target == named || target == namedSocket
				mayReach := isNamed && s.Service(t.Context(), target.address).WhyClosed == ""
				if (res.ExitCode == 0) != mayReach || (target.greeted.Load() > 0) != mayReach {
					t.Errorf("%s: may reach it: %v, but it was greeted %d times: %s", target.address, mayReach, target.greeted.Load(), out)
				}
				if level == Namespaces && isNamed && (!mayReach || res.Unreached != nil) {
					t.Errorf("%s is closed, or is listed in %v", target.address, res.Unreached)
				}
			}
			before := named.greeted.Load()
			if _, err := s.Control(t.Context(), Job{Argv: do("greet", "tcp", named.address)}, Withheld{}); err != nil || named.greeted.Load() != before {
				t.Errorf("a control run reached the service: %v", err)
			}
		})
	}
}

func TestAnIsolatedRunReachesNothingWhateverIsOpen(t *testing.T) {
	for _, level := range levels() {
		t.Run(string(level), func(t *testing.T) {
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			named := listen(t, "tcp", "127.0.0.1:0")
			o := project(t)
			o.Services = []string{named.address}
			o.Network = true
			s := open(t, level, o)
			job := Job{Argv: do("greet", "tcp", named.address)}
			if _, err := s.Isolated(t.Context(), job); (err != nil) != (level == None) || named.greeted.Load() > 0 {
				t.Errorf("it was greeted %d times: %v", named.greeted.Load(), err)
			}
			if _, out := run(t, s, job); named.greeted.Load() != 1 {
				t.Errorf("a usual run does not reach it either: %s", out)
			}
		})
	}
}

func TestAServiceMayBeNamedByItsHost(t *testing.T) {
	named := listen(t, "tcp", "127.0.0.1:0")
	address := strings.Replace(named.address, "127.0.0.1", "localhost", 1)
	s := withServices(t, Namespaces, address)
	for _, dialled := range []string{address, named.address} {
		if out := output(t, s, do("greet", "tcp", dialled)); out != "welcome" {
			t.Errorf("%s answers %q", dialled, out)
		}
	}
}

func TestWhatARunCouldNotReachIsListed(t *testing.T) {
	closed := listen(t, "tcp", "127.0.0.1:0")
	s := withServices(t, Namespaces)
	if res, _ := run(t, s, Job{Argv: do("greet", "tcp", closed.address)}); !slices.Equal(res.Unreached, []string{closed.address}) {
		t.Errorf("got %v", res.Unreached)
	}
	if got := s.Service(t.Context(), closed.address); !got.Running || got.Open || closed.greeted.Load() > 0 {
		t.Errorf("got %+v", got)
	}
	if res, out := run(t, s, Job{Argv: do("serve", "tcp", "127.0.0.1:0")}); res.ExitCode != 0 || len(res.Unreached) > 0 {
		t.Errorf("a run's own server: %v %s", res.Unreached, out)
	}
}

func TestRunsThatShareAServiceGoOneAtATime(t *testing.T) {
	atEachLevel(t, func(t *testing.T, level Level) {
		named := listen(t, "tcp", "127.0.0.1:0")
		// Two sandboxes share nothing in memory, as two processes do not.
		boxes := []*Sandbox{withServices(t, level, named.address), withServices(t, level, named.address)}
		var inside atomic.Int32
		var runs sync.WaitGroup
		for i := range 4 {
			runs.Go(func() {
				marks := writerFunc(func(data []byte) {
					for _, mark := range data {
						if inside.Add(map[byte]int32{'<': 1, '>': -1}[mark]) > 1 {
							t.Error("two runs overlap")
						}
					}
				})
				if _, err := boxes[i%2].Run(t.Context(), Job{Argv: do("stay"), Stdout: marks, Timeout: time.Minute}); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
	})
}

type writerFunc func([]byte)

func (w writerFunc) Write(data []byte) (int, error) {
	w(data)
	return len(data), nil
}
