package web

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"countersign/workspace"
)

const maxURL = 2000 // characters

// A guard says which URLs may be fetched, and which addresses dialled.
type guard struct {
	hosts   []string // lower case; "*.example.org" covers sub-domains, and "*" all
	private []netip.Prefix
}

func newGuard(hosts, private []string) (guard, error) {
	var g guard
	for _, host := range hosts {
		host = strings.ToLower(strings.Trim(host, "[]"))
		if !isHostPattern(host) {
			return g, fmt.Errorf(`web.allow: %q is not a host; write one such as docs.example.org or "*.example.org", without a scheme or a port`, host)
		}
		g.hosts = append(g.hosts, host)
	}
	for _, written := range private {
		prefix, err := netip.ParsePrefix(written)
		if addr, addrErr := netip.ParseAddr(written); addrErr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return g, fmt.Errorf("web.private: %q is not an address or a range; write one such as 10.0.0.5 or 10.0.0.0/24", written)
		}
		g.private = append(g.private, prefix)
	}
	return g, nil
}

// isHostPattern reports whether text is an address, a host's name, "*.NAME" or "*".
func isHostPattern(text string) bool {
	if _, err := netip.ParseAddr(text); err == nil || text == "*" {
		return true
	}
	name := strings.TrimPrefix(text, "*.")
	return text != "" && !strings.ContainsAny(name, "/:*@ ")
}

func (g guard) checkURL(raw string) (*url.URL, error) {
	if utf8.RuneCountInString(raw) > maxURL {
		return nil, fmt.Errorf("%w: the URL is over the limit of %d characters", workspace.ErrRefused, maxURL)
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil || !isWebURL(u):
		return nil, errors.New("that is not an http or https URL; give a whole one, such as https://example.org/page")
	case u.User != nil:
		return nil, fmt.Errorf("%w: the URL has credentials in it", workspace.ErrRefused)
	}
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if !slices.ContainsFunc(g.hosts, func(pattern string) bool { return matchesHost(pattern, host) }) {
		return nil, fmt.Errorf("%w: the host %s is not under web.allow in the user's config; use another source", workspace.ErrRefused, host)
	}
	return u, nil
}

func isWebURL(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Hostname() != ""
}

func matchesHost(pattern, host string) bool {
	if suffix, isWildcard := strings.CutPrefix(pattern, "*"); isWildcard {
		return strings.HasSuffix(host, suffix)
	}
	return host == pattern
}

// checkAddress is given the address about to be dialled, so that no answer from
// DNS can get round it.
func (g guard) checkAddress(addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	if isPublic(addr) || slices.ContainsFunc(g.private, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return nil
	}
	return fmt.Errorf("%w: %s is a private address that is not under web.private in the user's config", workspace.ErrRefused, addr)
}

func isPublic(addr netip.Addr) bool {
	if !addr.IsGlobalUnicast() || addr.IsPrivate() {
		return false
	}
	// Outside 2000::/3 lie NAT64 and the other ways to spell an IPv4 address.
	if addr.Is6() && !netip.MustParsePrefix("2000::/3").Contains(addr) {
		return false
	}
	reserved := []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", // special-purpose
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", // for documentation
		"2001::/23", "2002::/16", // tunnels to IPv4
		"168.63.129.16/32", // Azure's host agent
	}
	return !slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) })
}
