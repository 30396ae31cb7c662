package evidence

import (
	"encoding/json"
	"fmt"
	"net/netip"
)

// Host is what is known about one machine, from inside it or from outside.
type Host struct {
	// Name is the machine as the user named it.
	Name   string `json:"name"`
	Access Access `json:"access"`
	Facts  Facts  `json:"facts,omitempty"`
}

// Access says how falter tried to enter a host, and how that went.
type Access struct {
	// Transport is TransportLocal, TransportSSH or another way to run a shell.
	Transport string `json:"transport"`
	Entered   bool   `json:"entered"`
	// Failure and Error say why the host was not entered.
	Failure AccessFailure `json:"failure,omitempty"`
	Error   string        `json:"error,omitempty"`
	// User, HostName and Port are what the user's SSH configuration makes of the name.
	User     string `json:"user,omitempty"`
	HostName string `json:"hostName,omitempty"`
	Port     uint16 `json:"port,omitempty"`
	// Address is what HostName resolves to on the operator's machine.
	Address netip.Addr `json:"address,omitzero"`
	// PublicKey is the first that SSH offers, and is read only when the host refuses it.
	PublicKey string `json:"publicKey,omitempty"`
	// Proxied is set when SSH goes through a jump host or a proxy command.
	Proxied bool `json:"proxied,omitempty"`
}

// The transports that detectors tell apart.
const (
	TransportLocal  = "local"
	TransportSSH    = "ssh"
	TransportDocker = "docker"
)

// AccessFailure is the stage at which entering a host failed.
type AccessFailure string

// The ways in which entering a host fails.
const (
	// AccessNotTried says nothing about the host: an unknown name or host key, or a failure on the operator's side.
	AccessNotTried     AccessFailure = "not-tried"
	AccessNoConnection AccessFailure = "no-connection" // no TCP connection
	AccessDenied       AccessFailure = "denied"        // the user or key was refused
	AccessNoShell      AccessFailure = "no-shell"      // connected, and then closed or hung
)

// Facts holds what each probe found on a host. It is read and written through a Fact.
type Facts map[string]any

// Fact is the typed key of one probe's result. Each is declared beside its type, so that a new
// probe edits no shared struct.
type Fact[T any] struct{ key string }

// emptyFacts makes the value that each key decodes into.
var emptyFacts = map[string]func() any{}

func newFact[T any](key string) Fact[T] {
	if emptyFacts[key] != nil {
		panic("two facts are named " + key)
	}
	emptyFacts[key] = func() any { return new(T) }
	return Fact[T]{key}
}

// Of returns the fact, and whether it was collected. One that was not never counts as healthy.
func (f Fact[T]) Of(h Host) (value T, collected bool) {
	if stored, ok := h.Facts[f.key].(*T); ok {
		return *stored, true
	}
	return value, false
}

// Get returns the fact, or its zero value if it was not collected.
func (f Fact[T]) Get(h Host) T {
	value, _ := f.Of(h)
	return value
}

// Set stores the fact.
func (f Fact[T]) Set(h *Host, value T) {
	if h.Facts == nil {
		h.Facts = Facts{}
	}
	h.Facts[f.key] = &value
}

// UnmarshalJSON gives each fact its type back, and leaves out those of a later version.
func (f *Facts) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*f = Facts{}
	for key, text := range raw {
		empty, known := emptyFacts[key]
		if !known {
			continue
		}
		value := empty()
		if err := json.Unmarshal(text, value); err != nil {
			return fmt.Errorf("fact %s: %w", key, err)
		}
		(*f)[key] = value
	}
	return nil
}
