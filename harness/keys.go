package harness

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"strings"

	"golang.org/x/crypto/ssh"
)

// keys are the secrets of one lab. They exist only in this process and in its nodes.
type keys struct {
	operator keyPair
	// host is shared by the lab's SSH servers, so that the operator knows a node before it exists.
	host keyPair
}

// keyPair is an SSH key as its two files hold it.
type keyPair struct{ private, public []byte }

func newKeys() (*keys, error) {
	operator, err := newKeyPair()
	if err != nil {
		return nil, err
	}
	host, err := newKeyPair()
	return &keys{operator, host}, err
}

func newKeyPair() (keyPair, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return keyPair{}, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return keyPair{}, err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{pem.EncodeToMemory(block), ssh.MarshalAuthorizedKey(key)}, nil
}

// randomWord returns up to 26 lower-case letters and digits.
func randomWord(length int) string { return strings.ToLower(rand.Text()[:length]) }
