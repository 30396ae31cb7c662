package host

import (
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"sigs.k8s.io/yaml"
)

var _ = register(probe{
	name:      "kubelet",
	needsRoot: true,
	script: `
section health; within 3 curl -q -s --noproxy '*' http://127.0.0.1:10248/healthz
have kubelet || exit
section version; within 5 kubelet --version
for pid in $(pids kubelet); do named=$(tr '\0' '\n' <"/proc/$pid/cmdline" | sed -n 's/^--config=//p'); done
for file in "${named-}" /var/lib/kubelet/config.yaml /etc/kubernetes/kubelet-config.yaml /etc/kubernetes/kubelet/config.json; do
	[ -f "$file" ] && section file && echo "$file" && section config && cat "$file" && break
done
section flags; grep -hv '^ *#' /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet /etc/sysconfig/kubelet`,
	parse: func(g *gathered, out output) error {
		kubelet := evidence.Kubelet{
			Healthy:    out.section("health").trimmed() == "ok",
			Version:    strings.TrimPrefix(out.section("version").trimmed(), "Kubernetes "),
			ConfigFile: out.section("file").trimmed(),
			Flags:      parseFlags(strings.Fields(strings.NewReplacer(`=--`, " --", `"`, " ", `'`, " ").Replace(string(out.section("flags"))))),
		}
		_ = yaml.Unmarshal([]byte(out.section("config")), &kubelet.Config) // the kubelet's own log reports a bad file
		if kubelet.Healthy || out.section("version") != "" {
			evidence.HostKubelet.Set(&g.Host, kubelet)
		}
		return nil
	},
})
