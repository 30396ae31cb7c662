package evidence

var (
	// HostKubelet is set on a host where a kubelet is installed or answers.
	HostKubelet = newFact[Kubelet]("kubelet")
	// HostRuntime is set on a host where containerd is installed as a program of its own.
	HostRuntime = newFact[Containerd]("containerd")
	// HostCNI is the pod network's configuration, in the folder that the runtime reads.
	HostCNI = newFact[CNI]("cni")
	// HostRegistry is what the registry of a sandbox image that the host lacks said to it.
	HostRegistry = newFact[RegistryAnswer]("registry")
)

// Kubelet is how a node's kubelet is set up, and how it does.
type Kubelet struct {
	Version string `json:"version,omitempty"`
	// ConfigFile is empty until an installer has configured it.
	ConfigFile string        `json:"configFile,omitempty"`
	Config     KubeletConfig `json:"config,omitzero"`
	// Flags are those of its unit's environment files, as in Program.
	Flags map[string]string `json:"flags,omitempty"`
	// Healthy is set when its own health check passes.
	Healthy bool `json:"healthy,omitempty"`
}

// KubeletConfig is the part of a KubeletConfiguration that detectors read.
type KubeletConfig struct {
	CgroupDriver             string            `json:"cgroupDriver,omitempty"`
	ContainerRuntimeEndpoint string            `json:"containerRuntimeEndpoint,omitempty"`
	FailSwapOn               *bool             `json:"failSwapOn,omitempty"`
	FailCgroupV1             *bool             `json:"failCgroupV1,omitempty"`
	EvictionHard             map[string]string `json:"evictionHard,omitempty"`
}

// Containerd is the runtime's effective configuration, and what it said when asked.
type Containerd struct {
	Version string `json:"version,omitempty"`
	// ConfigError is why it rejects its own configuration.
	ConfigError   string `json:"configError,omitempty"`
	CRIDisabled   bool   `json:"criDisabled,omitempty"`
	SystemdCgroup bool   `json:"systemdCgroup,omitempty"`
	SandboxImage  string `json:"sandboxImage,omitempty"`
	// Answers is set when it listed its images; LacksSandbox, when its sandbox image was not among them.
	Answers      bool `json:"answers,omitempty"`
	LacksSandbox bool `json:"lacksSandbox,omitempty"`
	// LacksRunc is set when it would start containers with a runc that is not there.
	LacksRunc bool `json:"lacksRunc,omitempty"`
}

// CNI is the first network configuration, which is the one that a runtime uses.
type CNI struct {
	Folder string `json:"folder"`
	// File is empty when the folder holds none.
	File string `json:"file,omitempty"`
	// Invalid says why the file cannot be used.
	Invalid string `json:"invalid,omitempty"`
	// Plugins are those that it names, and Absent those of them that PluginFolder lacks.
	Plugins      []string `json:"plugins,omitempty"`
	Absent       []string `json:"absent,omitempty"`
	PluginFolder string   `json:"pluginFolder,omitempty"`
}

// RegistryAnswer is the outcome of the runtime's own attempt to look an image up.
type RegistryAnswer struct {
	Image string `json:"image"`
	// Error is empty when the image was found.
	Error string `json:"error,omitempty"`
}
