package provision

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const unitTemplate = `[Unit]
Description=%s
StartLimitIntervalSec=0

[Service]
Environment=GOGC=400
ExecStart=/usr/bin/%s
Restart=always
RestartSec=1
TimeoutStopSec=1

[Install]
WantedBy=multi-user.target
`

// components are the programs that a server runs, the ones to start first at the front.
func components(node Node) (first, later []string) {
	if node.Has(Etcd) {
		first = append(first, "etcd")
	}
	if node.Has(ControlPlane) {
		first, later = append(first, "kube-apiserver"), []string{"kube-controller-manager", "kube-scheduler"}
	}
	return first, later
}

// installUnits runs the control plane as systemd units, which start much sooner than static
// pods. Their command lines are the ones in kubeadm's own manifests.
func (p *provisioner) installUnits(ctx context.Context, node Node) error {
	first, later := components(node)
	all := strings.Join(append(first, later...), " ")
	manifests, err := p.output(ctx, node, "for name in "+all+"; do cat "+markers+"/$name.yaml; echo ---; done")
	if err != nil {
		return err
	}
	script := "if [ ! -e /etc/systemd/system/" + first[len(first)-1] + ".service ]; then\n"
	for manifest := range strings.SplitSeq(strings.TrimSuffix(manifests, "---\n"), "\n---\n") {
		var pod corev1.Pod
		if err := yaml.Unmarshal([]byte(manifest), &pod); err != nil || len(pod.Spec.Containers) == 0 {
			return fmt.Errorf("(%s) kubeadm wrote a manifest that cannot be read: %w", node.Name, err)
		}
		unit := fmt.Sprintf(unitTemplate, pod.Name, strings.Join(pod.Spec.Containers[0].Command, " \\\n  "))
		script += writeFile("/etc/systemd/system/"+pod.Name+".service", unit)
	}
	script += "cd /etc/systemd/system && for name in " + all + "; do chmod 644 $name.service; done\n" +
		"systemctl enable --quiet " + all + "\nfi\n" +
		"systemctl start " + strings.Join(first, " ")
	_, err = p.run(ctx, node, script)
	return err
}

// crashedUnit returns an error that names a unit which keeps failing, if there is one.
func (p *provisioner) crashedUnit(ctx context.Context, node Node) error {
	first, _ := components(node)
	name, _ := p.output(ctx, node, "for name in "+strings.Join(first, " ")+
		`; do [ "$(systemctl show -P NRestarts $name)" -lt 2 ] || { echo $name; break; }; done`)
	if name == "" {
		return nil
	}
	return fmt.Errorf("%s keeps exiting", strings.TrimSpace(name))
}
