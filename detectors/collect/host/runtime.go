package host

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// Of containerd's configuration only these settings leave the host: it can hold registries' passwords.
var _ = register(probe{
	name:      "runtime",
	needsRoot: true,
	script: `
folder=/etc/cni/net.d plugins=/opt/cni/bin
if have containerd; then
	section version; within 3 containerd --version
	if config=$(within 3 containerd config dump 2>&1); then
		config=$(printf '%s\n' "$config" | sed -nE "s/^ *(disabled_plugins|SystemdCgroup|sandbox_image|sandbox|conf_dir|bin_dirs?|conf_template|BinaryName) = \[?[\"']?/\1=/p" | sed "s/[]\"']*\$//" | grep -v '=$')
		section config; echo "$config"
		setting() { echo "$config" | sed -n "s/^$1=\([^\"']*\).*/\1/p" | head -n 1; }
		folder=$(setting conf_dir); plugins=$(setting 'bin_dirs*')
		have runc || [ -n "$(setting BinaryName)" ] || section no-runc
	elif [ $? = 1 ]; then
		section rejected; printf '%s\n' "$config" | tail -n 1
	fi
	[ -z "$(pids containerd)" ] || { images=$(within 2 ctr --namespace k8s.io images list --quiet) && section images && echo "$images"; }
fi
section cni; echo "${folder:=/etc/cni/net.d}"; echo "${plugins:=/opt/cni/bin}"
section plugins; for file in "$plugins"/*; do [ -x "$file" ] && echo "${file##*/}"; done
for file in "$folder"/*; do
	case $file in *.conf | *.conflist | *.json) section network; echo "$file"; head -c 65536 "$file"; break ;; esac
done`,
	parse: func(g *gathered, out output) error {
		config := out.section("config").pairs("=")
		if config["conf_template"] == "" {
			evidence.HostCNI.Set(&g.Host, parseCNI(out))
		}
		if out.section("version") == "" {
			return nil
		}
		images := slices.Collect(out.section("images").lines())
		runtime := evidence.Containerd{
			Version:       containerdVersion().FindString(string(out.section("version"))),
			ConfigError:   out.section("rejected").trimmed(),
			CRIDisabled:   criPlugin().MatchString(config["disabled_plugins"]),
			SystemdCgroup: strings.Contains(string(out.section("config")), "SystemdCgroup=true"),
			SandboxImage:  cmp.Or(config["sandbox_image"], config["sandbox"]),
			Answers:       out.has("images"),
			LacksRunc:     out.has("no-runc"),
		}
		runtime.LacksSandbox = runtime.Answers && runtime.SandboxImage != "" &&
			!slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(image, runtime.SandboxImage) })
		evidence.HostRuntime.Set(&g.Host, runtime)
		return nil
	},
})

var (
	containerdVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+\.\d+\.\d+`) })
	criPlugin         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bcri\b`) })
)

func parseCNI(out output) evidence.CNI {
	var cni evidence.CNI
	cni.Folder, cni.PluginFolder, _ = strings.Cut(out.section("cni").trimmed(), "\n")
	file, text, _ := strings.Cut(string(out.section("network")), "\n")
	if cni.File = file; file == "" {
		return cni
	}
	type plugin struct {
		Type string
		IPAM struct{ Type string }
	}
	var network struct {
		plugin
		Plugins []plugin
	}
	if err := json.Unmarshal([]byte(text), &network); err != nil {
		cni.Invalid = "it is not valid JSON"
		return cni
	}
	installed := slices.Collect(out.section("plugins").lines())
	for _, p := range append(network.Plugins, network.plugin) {
		for _, name := range []string{p.Type, p.IPAM.Type} {
			if name != "" {
				cni.Plugins = append(cni.Plugins, name)
			}
		}
	}
	if cni.Plugins == nil {
		cni.Invalid = "it names no plugin"
	}
	cni.Absent = slices.DeleteFunc(slices.Clone(cni.Plugins), func(name string) bool { return slices.Contains(installed, name) })
	return cni
}

// A node that lacks its sandbox image can start no pod without the registry. Any HTTP answer shows
// the way to be open. Mirrors and proxies of the runtime's own are not followed, so they skip this.
var _ = register(probe{
	name:      "registry",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		runtime := evidence.HostRuntime.Get(node.Host)
		registry, _, _ := strings.Cut(runtime.SandboxImage, "/")
		proxied := slices.ContainsFunc(evidence.HostProxies.Get(node.Host), func(p evidence.Proxy) bool { return p.Scope == "containerd" })
		if !runtime.LacksSandbox || !node.Standalone() || proxied || !strings.ContainsAny(registry, ".:") {
			return ""
		}
		return "registry=" + shellescape.Quote(registry) + `
have curl || skip "curl is not installed"
grep -qs '^[^#]*endpoint *=' /etc/containerd/config.toml && exit
grep -hs '^\[host\.' /etc/containerd/certs.d/_default/hosts.toml "/etc/containerd/certs.d/$registry/hosts.toml" | grep -qvF "//$registry" && exit
section answer
error=$(fetch 3 -S --noproxy '*' -o /dev/null "https://$registry/v2/" 2>&1)
case $? in 6 | 7 | 28) echo "$error" ;; esac`
	},
	parse: func(g *gathered, out output) error {
		if out.has("answer") {
			evidence.HostRegistry.Set(&g.Host, evidence.RegistryAnswer{Image: evidence.HostRuntime.Get(g.Host).SandboxImage, Error: out.section("answer").trimmed()})
		}
		return nil
	},
})
