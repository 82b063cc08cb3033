package pathkind

import "bytes"

// IsPrivateKey reports whether a file that starts with head is a PEM or
// OpenSSH private key, which people save under any name.
func IsPrivateKey(head []byte) bool {
	if !bytes.HasPrefix(head, []byte("-----BEGIN ")) {
		return false
	}
	return bytes.Contains(head[:min(len(head), 64)], []byte("PRIVATE KEY"))
}
