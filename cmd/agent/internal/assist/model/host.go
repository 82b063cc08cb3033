package model

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// parseHost reads a host as Ollama reads OLLAMA_HOST: without a scheme the port
// defaults to 11434, and with one to the scheme's own. Unlike Ollama it refuses
// a bad port rather than send code to the default one.
func parseHost(host string) (*url.URL, error) {
	given := strings.Trim(strings.TrimSpace(host), `"'`)
	if ip, err := netip.ParseAddr(given); err == nil && ip.Is6() {
		given = "[" + given + "]"
	}
	port := ""
	if !strings.Contains(given, "://") {
		given = "http://" + given
		port = "11434"
	}
	schemePorts := map[string]string{"http": "80", "https": "443"}
	u, err := url.Parse(given)
	if err == nil && u.User != nil {
		return nil, fmt.Errorf("the model host %s has credentials in it; put a key in the environment instead", u.Host)
	}
	if err != nil || schemePorts[u.Scheme] == "" {
		return nil, fmt.Errorf("%q is not a model host; write HOST:PORT or an http or https URL", host)
	}
	port = cmp.Or(u.Port(), port, schemePorts[u.Scheme])
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("the model host %q has an impossible port", host)
	}
	name := cmp.Or(u.Hostname(), "127.0.0.1")
	// A server listens on 0.0.0.0, but Windows cannot connect to that.
	if ip, err := netip.ParseAddr(name); err == nil && ip.IsUnspecified() {
		name = "127.0.0.1"
		if ip.Is6() {
			name = "::1"
		}
	}
	return &url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(name, port), Path: strings.TrimSuffix(u.Path, "/")}, nil
}

func isLocal(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	isLoopback := err == nil && ip.IsLoopback()
	return isLoopback || strings.EqualFold(u.Hostname(), "localhost")
}

// cloudHost returns where a local Ollama forwards a model with this name.
func cloudHost(name string) string {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud") {
		return "Ollama's cloud"
	}
	return ""
}
