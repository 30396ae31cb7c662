package host

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name: "programs",
	script: `
set --
for pid in $(pids 'etcd|kubelet|kube-(apiserver|controller|scheduler|proxy)|k3s.*|rke2|containerd|dockerd|crio|cri-dockerd|flanneld'); do
	isolated "$pid" || set -- "$@" "/proc/$pid/cmdline"
done
show "$@" | tr '\0' '\n'
for manifest in /etc/kubernetes/manifests/*.yaml /var/lib/rancher/rke2/agent/pod-manifests/*.yaml; do
	case ${manifest##*/} in etcd.yaml | kube-*.yaml) section "$manifest"; sed -n 's/^ *- \(--\)/\1/p' "$manifest" ;; esac
done`,
	parse: func(g *gathered, out output) error {
		programs := evidence.Programs{}
		for file, body := range out.sections() {
			args := slices.Collect(body.lines())
			if !strings.HasPrefix(file, "/proc/") {
				programs = append(programs, evidence.Program{Name: strings.TrimSuffix(path.Base(file), ".yaml"), Flags: parseFlags(args)})
			} else if len(args) > 0 && !slices.Contains(args, "--version") && !slices.Contains(args, "dump") { // those are other probes
				programs = append(programs, evidence.Program{Name: programName(args), PID: parseInt(path.Base(path.Dir(file))), Flags: parseFlags(args)})
			}
		}
		evidence.HostPrograms.Set(&g.Host, programs)
		return nil
	},
})

// programName also copes with k3s, which rewrites its command line to the one word "k3s server".
func programName(args []string) string {
	words := strings.Fields(strings.Join(args, " "))
	name := path.Base(words[0])
	if (name == "k3s" || name == "rke2") && len(words) > 1 && (words[1] == "server" || words[1] == "agent") {
		return name + "-" + words[1]
	}
	return name
}

var (
	secretFlag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^t$|-arg$|(token|password|secret|(secret|access)-key|vpn-auth)$`)
	})
	urlUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^,]*@`) })
)

// parseFlags reads "--name=value", "--name value" and "--name", and leaves secrets out.
func parseFlags(args []string) map[string]string {
	flags := map[string]string{}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			continue
		}
		name, value, joined := strings.Cut(arg[2:], "=")
		if !joined {
			value = "true"
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				value = args[i+1]
			}
		}
		if !secretFlag().MatchString(name) {
			flags[name] = urlUser().ReplaceAllString(value, "://")
		}
	}
	return flags
}
