package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// noteConnection notes where a call of connect leads. It decides nothing: the walls do that.
func (p *plan) noteConnection(q question) {
	caller := fmt.Sprintf("/proc/%d", q.pid)
	raw, _ := readMemory(caller, q.args[1], int(min(q.args[2], unix.SizeofSockaddrAny)))
	address := parseAddress(raw)
	switch {
	case address == "", p.attempts.wasReached(address):
	case isSocketPath(address):
		if !isSystemSocket(address) {
			p.attempts.note(address, p.reachesSocket(address))
		}
	case !p.Network && isTCP(caller, q.args[0]):
		listens, _ := seenListening(address)
		p.attempts.note(address, listens || p.isForwarded(address))
	}
}

// parseAddress reads a struct sockaddr. It returns "" for a family that no service has.
func parseAddress(raw []byte) string {
	if len(raw) < 4 {
		return ""
	}
	var ip []byte
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_UNIX && raw[2] == '/':
		name, _, _ := bytes.Cut(raw[2:], []byte{0})
		return string(name)
	case family == unix.AF_INET && len(raw) >= 8:
		ip = raw[4:8]
	case family == unix.AF_INET6 && len(raw) >= 24:
		ip = raw[8:24]
	default:
		return ""
	}
	host, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(host.Unmap(), binary.BigEndian.Uint16(raw[2:])).String()
}

// isTCP leaves out name lookups, which connect a datagram socket to each address that they find.
func isTCP(process string, fd uint64) bool {
	protocol := make([]byte, 16)
	_, err := unix.Getxattr(fmt.Sprintf("%s/fd/%d", process, int32(fd)), "system.sockprotoname", protocol)
	return err == nil && bytes.HasPrefix(protocol, []byte("TCP"))
}

// isSystemSocket reports whether libraries try a socket of their own accord, and do without it.
func isSystemSocket(name string) bool {
	return mentions(name, "/nscd/", "/systemd/", "/dbus/", "/sss/", "/avahi", "/winbind", "/dev/log", "/run/user/", "/.X11-unix/")
}

// reachesSocket reports whether a socket is the run's own, or has been opened to it.
func (p *plan) reachesSocket(name string) bool {
	a := p.Policy.at(realPath(name))
	inPrivateFolder := a == closed && p.Level == Namespaces
	mayConnect := a == writable || inPrivateFolder
	return mayConnect && isSocket(name)
}

// listeningPorts returns the TCP ports that are listened on, in the network of this process.
func listeningPorts() (ports map[string]bool, known bool) {
	const listening = "0A"
	ports = map[string]bool{}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.ReadFile(name)
		known = known || err == nil
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening {
				_, hex, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				ports[strconv.FormatUint(port, 10)] = true
			}
		}
	}
	return ports, known
}
