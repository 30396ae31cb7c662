package provision

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/harness/nodeimage"
)

const (
	kubeadmConfigPath = "/etc/kubernetes/kubeadm.yaml"
	kubeadmAPI        = "kubeadm.k8s.io/v1beta4"
)

// controllers are those that nodes and ordinary workloads need. Each costs time at the start.
const controllers = "bootstrapsigner,tokencleaner,csrapproving,csrsigning,nodelifecycle,taint-eviction-controller," +
	"serviceaccount,root-ca-cert-publisher,clusterrole-aggregation,namespace,garbagecollector," +
	"deployment,replicaset,daemonset,statefulset,job,endpointslice"

// object is a YAML mapping. kubeadm's own Go types cannot be imported.
type object = map[string]any

// documents joins objects into one YAML stream.
func documents(objects ...object) string {
	var stream strings.Builder
	for _, o := range objects {
		data, _ := json.MarshalIndent(o, "", "  ") // maps of strings and numbers always marshal
		fmt.Fprintf(&stream, "---\n%s\n", data)
	}
	return stream.String()
}

// extraArgs turns name=value pairs into kubeadm's list.
func extraArgs(flags ...string) []object {
	args := []object{}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		args = append(args, object{"name": name, "value": value})
	}
	return args
}

func nodeRegistration(node Node) object {
	registration := object{
		"criSocket":       "unix:///run/containerd/containerd.sock",
		"imagePullPolicy": "Never",
		// These judge the host's kernel and size, which are not the scenario's doing.
		"ignorePreflightErrors": []string{"SystemVerification", "NumCPU"},
	}
	if node.Has(Worker) {
		registration["taints"] = []object{}
	}
	return registration
}

func (p Plan) timeouts() object {
	return object{
		"discovery":          p.limit(ForDiscovery).String(),
		"kubeletHealthCheck": p.limit(ForKubelet).String(),
		"tlsBootstrap":       p.limit(ForBootstrap).String(),
		"kubernetesAPICall":  p.limit(ForAPICall).String(),

		"controlPlaneComponentHealthCheck": p.limit(ForAPIServer).String(),
	}
}

func (p Plan) initConfig(node Node) string {
	var members, clientURLs []string
	for _, member := range p.with(Etcd) {
		members = append(members, fmt.Sprintf("%s=https://%s:2380", member.Name, member.Address))
		clientURLs = append(clientURLs, fmt.Sprintf("https://%s:2379", member.Address))
	}
	etcd := []string{"initial-cluster=" + strings.Join(members, ",")}
	apiServer := []string{"profiling=false"}
	if !node.Has(Etcd) {
		apiServer = append(apiServer, "etcd-servers="+strings.Join(clientURLs, ","))
	}
	scheduler := []string{fmt.Sprintf("leader-elect=%t", len(p.with(ControlPlane)) > 1)}
	if p.Layout != StaticPods {
		// Each would otherwise make itself an RSA key.
		scheduler = append(scheduler, "tls-cert-file=/etc/kubernetes/pki/apiserver.crt", "tls-private-key-file=/etc/kubernetes/pki/apiserver.key")
	}
	controllerManager := append(slices.Clone(scheduler), "node-monitor-period=500ms", "kube-api-qps=500", "kube-api-burst=500", "controllers="+controllers)
	if len(members) == 1 {
		// A lone member has nobody to hear from, and would wait up to a second to elect itself.
		etcd = append(etcd, "heartbeat-interval=25", "election-timeout=125")
	}
	return documents(object{
		"apiVersion": kubeadmAPI, "kind": "InitConfiguration",
		"bootstrapTokens":  []object{{"token": p.Token, "ttl": "0s"}},
		"localAPIEndpoint": object{"advertiseAddress": node.Address},
		"nodeRegistration": nodeRegistration(node),
		"patches":          object{"directory": patchesDir},
		"timeouts":         p.timeouts(),
	}, object{
		"apiVersion": kubeadmAPI, "kind": "ClusterConfiguration",
		"kubernetesVersion":    p.Kubernetes,
		"controlPlaneEndpoint": p.endpoint(),
		"imageRepository":      nodeimage.Repository,
		"encryptionAlgorithm":  "ECDSA-P256",
		"etcd":                 object{"local": object{"imageTag": nodeimage.EtcdTag, "extraArgs": extraArgs(etcd...)}},
		"apiServer":            object{"extraArgs": extraArgs(apiServer...)},
		"controllerManager":    object{"extraArgs": extraArgs(controllerManager...)},
		"scheduler":            object{"extraArgs": extraArgs(scheduler...)},
		"dns":                  object{"disabled": true},
		"proxy":                object{"disabled": true},
	}, kubeletConfig())
}

// kubeletConfig is stored in the cluster, where joining nodes find it.
func kubeletConfig() object {
	return object{
		"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
		// A node is a container, on a host with either version of cgroups.
		"cgroupDriver":           "cgroupfs",
		"cgroupsPerQOS":          false,
		"enforceNodeAllocatable": []string{"none"},
		"failCgroupV1":           false,
		"featureGates":           object{"KubeletInUserNamespace": true},
		// An image that was collected could not be pulled again.
		"imageGCHighThresholdPercent": 100,
		"nodeStatusUpdateFrequency":   "2s",
	}
}

func (p Plan) joinConfig(node Node, caHash string) string {
	return documents(object{
		"apiVersion": kubeadmAPI, "kind": "JoinConfiguration",
		"discovery": object{"bootstrapToken": object{
			"apiServerEndpoint": p.endpoint(), "token": p.Token, "caCertHashes": []string{caHash},
		}},
		"nodeRegistration": nodeRegistration(node),
		"timeouts":         p.timeouts(),
	})
}
