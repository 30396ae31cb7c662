package host

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// dataFolders are where a node's programs write.
var dataFolders = []string{"/var/lib/kubelet", "/var/lib/containerd", "/var/lib/docker", "/var/lib/containers", "/var/lib/rancher", "/var/lib/etcd", "/var/log", "/var/lib", "/run"}

var _ = register(probe{
	name: "disks",
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		folders := dataFolders
		if data := node.EtcdFolder(); data != "" && !slices.Contains(folders, data) {
			folders = append([]string{data}, folders...)
		}
		return "set --; for folder in " + shellescape.QuoteCommand(folders) + `; do [ -d "$folder" ] && set -- "$@" "$folder"; done
within 3 stat -f -c '%S %b %a %c %d %n' "$@"
section mounts; within 3 stat -L -c %m "$@"`
	},
	parse: func(g *gathered, out output) error {
		disks := []evidence.Disk{}
		mounts := slices.Collect(out.section("mounts").lines())
		for line := range out.lines() {
			words := strings.SplitN(line, " ", 6)
			if len(words) < 6 || parseInt64(words[1]) == 0 {
				continue
			}
			block := parseInt64(words[0])
			disk := evidence.Disk{
				Folder: words[5], Mount: words[5], Bytes: block * parseInt64(words[1]), FreeBytes: block * parseInt64(words[2]),
				Inodes: parseInt64(words[3]), FreeInodes: parseInt64(words[4]),
			}
			if len(disks) < len(mounts) && strings.HasPrefix(mounts[len(disks)], "/") {
				disk.Mount = mounts[len(disks)]
			}
			disks = append(disks, disk)
		}
		evidence.HostDisks.Set(&g.Host, disks)
		return nil
	},
})
