package evidence

// HostPrograms is the Kubernetes programs that run on a host, or that a static pod should run.
var HostPrograms = newFact[Programs]("programs")

// Programs lists the running programs first.
type Programs []Program

// Program is one Kubernetes program and how it is started.
type Program struct {
	// Name is such as kubelet or kube-apiserver. For k3s and RKE2 it holds the mode, as in k3s-server and rke2-agent.
	Name string `json:"name"`
	// PID is 0 for a program that is known only from its static pod manifest.
	PID int `json:"pid,omitempty"`
	// Flags are without their dashes. Tokens and passwords are left out.
	Flags map[string]string `json:"flags,omitempty"`
}

// Find returns the first program that has one of the names.
func (ps Programs) Find(names ...string) (Program, bool) {
	for _, p := range ps {
		for _, name := range names {
			if p.Name == name {
				return p, true
			}
		}
	}
	return Program{}, false
}
