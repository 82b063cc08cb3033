package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// A run in namespaces has a network of its own. For each opened port, the supervisor listens
// there and hands the listener to the agent. The agent joins each connection to the real
// address. So the run has no way to name another.

const hostsFile = "/etc/hosts"

// innerHosts returns the IP addresses at which a run finds the plan's nth port.
func (p *plan) innerHosts(n int) []netip.Addr {
	host, _, _ := net.SplitHostPort(p.Ports[n])
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}
	}
	if host == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	// Any other name gets a loopback address of its own.
	first := slices.IndexFunc(p.Ports, func(other string) bool {
		otherHost, _, _ := net.SplitHostPort(other)
		return otherHost == host
	})
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 77, byte(first >> 8), byte(first)})}
}

// isForwarded reports whether an address is exactly one of the plan's ports.
func (p *plan) isForwarded(address string) bool { return slices.Contains(p.Ports, address) }

// listenOnPorts is the supervisor's part. It may write a file at spare.
func (p *plan) listenOnPorts(m *mounter, spare string) error {
	names := ""
	for n, address := range p.Ports {
		host, port, _ := net.SplitHostPort(address)
		for _, ip := range p.innerHosts(n) {
			err := handOver(n, ip, port)
			mayLackIPv6 := host == "localhost" && ip.Is6()
			isOptional := mayLackIPv6 || errors.Is(err, unix.EADDRINUSE) // two names may have one address
			if err != nil && !isOptional {
				return fmt.Errorf("opening %s: %w", address, err)
			}
			if host != ip.String() && host != "localhost" {
				names += ip.String() + " " + host + "\n"
			}
		}
	}
	if names == "" {
		return nil
	}
	known, _ := os.ReadFile(hostsFile)
	if err := os.WriteFile(spare, append([]byte(names), known...), 0o644); err != nil {
		return err
	}
	m.bind(spare, hostsFile, readable)
	return nil
}

// handOver listens at an address of the run's network, and sends the listener to the agent.
func handOver(n int, ip netip.Addr, port string) error {
	if !ip.IsLoopback() && !ip.IsUnspecified() {
		if err := addToLoopback("lo:"+strconv.Itoa(n), ip); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(ip.String(), port))
	if err != nil {
		return err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Sendmsg(portsFD, []byte(strconv.Itoa(n)), unix.UnixRights(int(file.Fd())), nil, 0)
}

func raiseLoopback() error {
	return setInterface("lo", unix.SIOCSIFFLAGS, func(request *unix.Ifreq) error {
		request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
		return nil
	})
}

func addToLoopback(alias string, ip netip.Addr) error {
	return setInterface(alias, unix.SIOCSIFADDR, func(request *unix.Ifreq) error { return request.SetInet4Addr(ip.AsSlice()) })
}

func setInterface(name string, what uint, fill func(*unix.Ifreq) error) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq(name)
	if err == nil {
		err = fill(request)
	}
	if err != nil {
		return err
	}
	return unix.IoctlIfreq(fd, what, request)
}

// forwardPorts is the agent's part. It returns the file that the supervisor hands listeners
// to, which is nil if the plan has no port. Once stop has returned, no connection is left.
func forwardPorts(p *plan) (supervisorsEnd *os.File, stop func(), err error) {
	if len(p.Ports) == 0 {
		return nil, func() {}, nil
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	supervisorsEnd = os.NewFile(uintptr(pair[1]), "ports")
	ctx, cancel := context.WithCancel(context.Background())
	var work sync.WaitGroup
	work.Go(func() {
		defer unix.Close(pair[0])
		for {
			n, listener, err := receiveListener(pair[0])
			if err != nil {
				return
			}
			work.Go(func() { serve(ctx, &work, listener, p.Ports[n]) })
		}
	})
	return supervisorsEnd, func() {
		supervisorsEnd.Close() // the last copy, so the wait for listeners ends
		cancel()
		work.Wait()
	}, nil
}

func receiveListener(from int) (n int, _ net.Listener, err error) {
	data, control := make([]byte, 16), make([]byte, unix.CmsgSpace(4))
	size, controlSize, _, _, err := unix.Recvmsg(from, data, control, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EINTR) {
		return receiveListener(from)
	}
	if err != nil || size == 0 {
		return 0, nil, io.EOF
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil || len(messages) == 0 {
		return 0, nil, io.EOF
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	listener, err := net.FileListener(file)
	n, _ = strconv.Atoi(string(data[:size]))
	return n, listener, err
}

func serve(ctx context.Context, work *sync.WaitGroup, listener net.Listener, address string) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		inner, err := listener.Accept()
		if err != nil {
			return
		}
		work.Go(func() {
			defer inner.Close()
			if outer, err := dialService(ctx, address); err == nil {
				defer outer.Close()
				join(ctx, inner.(*net.TCPConn), outer.(*net.TCPConn))
			}
		})
	}
}

// join copies both ways, until both have ended or ctx does.
func join(ctx context.Context, a, b *net.TCPConn) {
	defer context.AfterFunc(ctx, func() {
		a.Close()
		b.Close()
	})()
	var copying sync.WaitGroup
	for to, from := range map[*net.TCPConn]*net.TCPConn{a: b, b: a} {
		copying.Go(func() {
			_, _ = io.Copy(to, from) // the other end sees any error as the end of the stream
			_ = to.CloseWrite()
		})
	}
	copying.Wait()
}
