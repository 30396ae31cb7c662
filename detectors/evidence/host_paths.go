package evidence

import (
	"net/netip"
	"net/url"

	"golang.org/x/net/http/httpproxy"
)

var (
	// HostPaths is how packets fare from a host to the machines that it needs.
	HostPaths = newFact[[]Path]("paths")
	// HostRivals is the other machines that answer for a host's own addresses.
	HostRivals = newFact[[]Rival]("rivals")
	// HostProxies is the HTTP proxies that a host's programs are told to use.
	HostProxies = newFact[[]Proxy]("proxies")
	// HostProxyAnswers is the requests that were sent through them.
	HostProxyAnswers = newFact[[]ProxyAnswer]("proxyAnswers")
)

// Path is the way to one address.
type Path struct {
	To netip.Addr `json:"to"`
	// Refusal is what the kernel says when it has no route there, routing rules considered.
	Refusal string `json:"refusal,omitempty"`
	// DeadGateway is the route's gateway, when nothing on the link answers for it.
	DeadGateway netip.Addr `json:"deadGateway,omitzero"`
	// Pinged is set when a small ping came back.
	Pinged bool `json:"pinged,omitempty"`
	// Lost is the size of the full packets that vanished with no ICMP error, and Carries the largest size that came back.
	Lost    int `json:"lost,omitempty"`
	Carries int `json:"carries,omitempty"`
}

// Rival is another holder of an address.
type Rival struct {
	Address netip.Addr `json:"address"`
	MAC     string     `json:"mac"`
}

// LoginScope is the Scope of what a login shell gets, and with it kubeadm.
const LoginScope = "login"

// Proxy is the HTTPS_PROXY and NO_PROXY of one unit, or of logins.
type Proxy struct {
	Scope   string `json:"scope"`
	URL     string `json:"url"`
	NoProxy string `json:"noProxy,omitempty"`
}

// Serves reports whether a Go program sends its requests for a host and port through the proxy.
func (p Proxy) Serves(hostPort string) bool {
	config := httpproxy.Config{HTTPSProxy: "proxy", NoProxy: p.NoProxy}
	proxy, _ := config.ProxyFunc()(&url.URL{Scheme: "https", Host: hostPort}) // that URL is well formed
	return proxy != nil
}

// ProxyAnswer is one request through a Proxy.
type ProxyAnswer struct {
	Scope string `json:"scope"`
	// Target is the host and port that was asked for. It is empty where only the proxy itself was tried.
	Target string `json:"target,omitempty"`
	// Error is empty when the request was answered.
	Error string `json:"error,omitempty"`
}
