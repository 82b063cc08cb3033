package testrun

import (
	"net"
	"strings"
)

var (
	// What libraries say when nothing takes a connection, or when the sandbox allows none.
	noConnection = Pattern(`(?i)connection refused|ECONNREFUSED|actively refused|network is unreachable|ENETUNREACH|ConnectException` +
		`|could not connect to|can't connect to|connection to server .*failed|failed to establish a new connection|all connection attempts failed` +
		`|connect call failed|error \d+ connecting to|(?:connect|dial|socket).*(?:operation not permitted|EPERM)|urlopen error`)
	// The same, for a host's name that is not found. The group is the name, where the message has it.
	noHost = Pattern(`(?i)(?:translate host name|resolve host:?|ENOTFOUND|EAI_AGAIN|UnknownHostException:|dial tcp: lookup|Failed to resolve) ['"]?([\w.-]+)['"]?(?:$|[\s:])` +
		`|failure in name resolution|name or service not known`)
	// As in 127.0.0.1:5432, ('127.0.0.1', 5432), host='a', port=80 and "a" (::1), port 5432.
	hostAndPort = Pattern(`\b(localhost|\d+\.\d+\.\d+\.\d+|::1)['")\]]*(?::|, *(?:port[ =])?)(\d{2,5})\b|on socket "(/[^"]+)"`)
)

// IsConnectionFailure reports whether a message says that something could not be connected to.
func IsConnectionFailure(message string) bool {
	_, isLookUp := UnfoundHost(message)
	return isLookUp || noConnection().MatchString(message)
}

// UnfoundHost reports whether a message says that a host's name was not found. The name may be unknown.
func UnfoundHost(message string) (name string, found bool) {
	m := noHost().FindStringSubmatch(message)
	if m == nil || m[1] == "import" { // a bundler fails to resolve an import
		return "", false
	}
	return m[1], true
}

// AddressIn returns the address that a message on a failed connection names, or "".
func AddressIn(message string) string {
	m := hostAndPort().FindStringSubmatch(message)
	if m == nil || !IsConnectionFailure(message) {
		return ""
	}
	if m[3] != "" {
		return m[3]
	}
	return net.JoinHostPort(strings.Replace(m[1], "::1", "localhost", 1), m[2])
}
