package evidence

// HostInstall is what installs of Kubernetes have put on a host, whether or not it is still in use.
var HostInstall = newFact[Install]("install")

// Install is the state that an install leaves.
type Install struct {
	// Paths are the files, and the folders that are not empty.
	Paths []string `json:"paths,omitempty"`
	// Containers are RKE's, which Docker restarts for ever.
	Containers []string `json:"containers,omitempty"`
}
