package detectors

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var (
	cloudInitAsked  = signal(Message{Name: "cloud-init-asked", Phrases: []string{"cloud-init status"}})
	datasourceFound = signal(Message{Name: "datasource-found", Phrases: []string{"Datasource DataSource", "Found single datasource", "Loaded datasource DataSource"}, Unless: `DataSourceNone|datasource: None`})
)

// notForWantOfCloudInit lists what shows that a machine was set up by other means, or that
// cloud-init had no network over which to find its data.
var notForWantOfCloudInit = slices.Concat(nodeStarted, []Ref{Ref(GuestNoIP + "/dhcp")})

var _ = register(Detector{
	Cause: CloudInitNotRun,
	Page: Page{
		Title:      "The guest's cloud-init is absent, disabled or found no data source",
		What:       "Provisioners hand a new machine its user, SSH key and join command through cloud-init. When that does not run, the machine boots as a bare copy of its template and the provisioner waits in vain.",
		LookAlikes: "From outside it looks like `ssh-key-rejected`, or like `sshd-down` where the template has no host keys. `notfound=disabled` in ds-identify's log is only its policy, and `No local datasource found` is normal where the data comes over the network.",
		Fix:        "In the template: install cloud-init, remove `/etc/cloud/cloud-init.disabled` and the installer's files in `/etc/cloud/cloud.cfg.d`, allow the provisioner's data source in `datasource_list` (NoCloud for Rancher's ISO, VMware for Cluster API), and run `cloud-init clean` last.",
	},
	Explains:  []SymptomID{SSHUnavailable, NodesMissing},
	Hides:     []Cause{SSHKeyRejected, SSHDDown, GuestNoIP},
	Check:     atConsole(newMachine, Inspects, "It must say `done` and name a data source. `disabled`, `not run`, DataSourceNone or no such command is the cause.", `cloud-init status --long; tail -n 5 /run/cloud-init/ds-identify.log`),
	Local:     true,
	ClearedBy: []Ref{datasourceFound},
	Messages: []Message{
		{Name: "absent", Phrases: []string{"cloud-init: command not found", "cloud-init: not found", "Command 'cloud-init' not found", "cloud-init.service could not be found"},
			Without: nodeStarted, Says: "cloud-init is not installed",
			Fix: steps(atConsole(templateMachine, Manual, "Install it, then shut down and make the template again.", `apt-get install -y cloud-init || dnf install -y cloud-init`))},
		{Name: "switched-off", Phrases: []string{"disabled-by-marker-file", "disabled-by-kernel-c", "Cloud-init disabled by /etc", "Cloud-init disabled by kernel", "disabled by marker file", "cloud-init is disabled by kernel command line"},
			Without: nodeStarted, Says: "cloud-init is switched off, by /etc/cloud/cloud-init.disabled or the kernel's command line"},
		{Name: "generator", Phrases: []string{"No ds found [mode", "disabled-by-generator", "disabled by cloud-init-generator", "enabled but no datasource found"}, Unless: `Enabled cloud-init`,
			Without: nodeStarted, Says: "cloud-init saw no data source at boot, and switched itself off"},
		{Name: "no-datasource", Phrases: []string{"no datasource found! Likely", "No instance datasource found", "Did not find any data source"},
			Without: append([]Ref{datasourceFound}, notForWantOfCloudInit...), Says: "cloud-init found no data source"},
		{Name: "fallback", Phrases: []string{"Used fallback datasource", "Datasource DataSourceNone", "the datasource used was: None", "detail: DataSourceNone"},
			Without: notForWantOfCloudInit, Says: "cloud-init fell back to the empty data source None, so it applied no user data"},
		{Name: "status", Phrases: []string{"status: disabled", "status: not run", "status: not started"}, Regexp: `(?:^|\s)status: (?P<status>disabled|not run|not started)\b`,
			With: []Ref{cloudInitAsked}, Without: nodeStarted, Says: "cloud-init's status is: {status}"},
		{Name: "no-metadata", Phrases: []string{"Giving up on md from", "No active metadata service found", "Giving up on waiting for the metadata"}, Hint: true},
	},
	Fix:    templateFix,
	OnNode: cloudInitFailed,
	Live:   guestsKeepTemplateName,
})

const templateMachine = "the VM from which the template is made"

// cloudInitFailed needs a sign that cloud-init was meant to run: data that waits for it, or a missing user that the provisioner expects.
func cloudInitFailed(b *scene, node *cluster.Node) *Finding {
	state, read := evidence.HostCloudInit.Of(node.Host)
	refused := provisionerRefused(b, node)
	ran := state.Used != "" && state.Used != "DataSourceNone"
	if !read || ran || state.Running || b.well(node) || state.Seed == "" && (refused == nil || !refused.Unknown || !state.Installed) {
		return nil
	}
	const rerun = "cloud-init clean --logs && cloud-init init --local && cloud-init init && { cloud-init modules --mode config; cloud-init modules --mode final; cloud-init status --long || :; }"
	problem, fix := "found no data source", at(node, Manual, "Attach the data, and allow its source in datasource_list, here and in the template. Rancher's ISO needs NoCloud. Then run it.", rerun)
	switch {
	case !state.Installed:
		problem, fix = "is not installed", at(node, Manual, "Install it, here and in the template, and run it.", "apt-get install cloud-init && "+rerun)
	case strings.HasPrefix(state.DisabledBy, "/"):
		problem, fix = "is disabled by "+state.DisabledBy, at(node, Repairs, "Enable it and run it. Remove that file from the template too.", "rm %s && "+rerun, state.DisabledBy)
	case state.DisabledBy != "":
		problem, fix = "is disabled on the kernel's command line", at(node, Manual, "Take cloud-init=disabled out of the boot loader's settings, here and in the template, and reboot.", "grep -r cloud-init /etc/default/grub*")
	case state.Seed != "" && state.Sources != "" && !strings.Contains(state.Sources, "NoCloud"):
		problem = "may not use its NoCloud data: " + state.Sources
	}
	f := &Finding{Summary: fmt.Sprintf("cloud-init on %s %s, so the machine never got its user and key.", node.Name, problem), Fix: []Step{fix}}
	f.Evidence = measured(node, "cloud-init", "%s; its data: %s", problem, cmp.Or(state.Seed, "none"))
	if refused != nil {
		f.Evidence = append(f.Evidence, measured(node, "sshd's log", "%s", refused.Line)...)
	}
	return f
}

// guestSetUp is how long a new virtual machine may take to get its address and its name.
const guestSetUp = 5 * time.Minute

func (b *scene) pastSetUp(guest evidence.Guest) bool {
	return !guest.BootedAt.IsZero() && b.CollectedAt.Sub(guest.BootedAt) > guestSetUp
}

// guestsKeepTemplateName sees it from a hypervisor: the data is attached, and the guest never took the name in it.
func guestsKeepTemplateName(b *scene) (verdict Verdict) {
	for cloud, guest := range b.guests() {
		short, _, _ := strings.Cut(guest.HostName, ".")
		overdue := b.pastSetUp(guest) || givenLogsShow(b, SSHUnavailable) || b.logged(SSHKeyRejected) != nil
		if node := b.nodeNamed(guest.Name); node != nil && examinedAsRoot(node) {
			continue // seen better from inside
		}
		if !guest.ToolsRunning || guest.Seed == "" || short == "" || strings.HasPrefix(strings.ToLower(guest.Name)+".", strings.ToLower(short)+".") || !overdue {
			continue
		}
		verdict.Findings = append(verdict.Findings, Finding{
			Node:     guest.Name,
			Summary:  fmt.Sprintf("%s has booted with its cloud-init data attached, and still has its template's name, %s: the template lacks a cloud-init that is enabled and may use that data.", guest.Name, guest.HostName),
			Evidence: []Quote{cloudQuote(cloud, "VM "+guest.Name, "VMware Tools run; %s is attached; the guest's host name is %s", guest.Seed, guest.HostName)},
			Fix:      templateFix(Facts{"node": guest.Name}),
		})
	}
	return verdict
}

// guests yields the virtual machines that are on.
func (b *scene) guests() iter.Seq2[*evidence.Cloud, evidence.Guest] {
	return func(yield func(*evidence.Cloud, evidence.Guest) bool) {
		for i := range b.Clouds {
			for _, guest := range b.Clouds[i].Guests {
				if guest.On && !yield(&b.Clouds[i], guest) {
					return
				}
			}
		}
	}
}

var templateFix = steps(
	atConsole(thisNode, Inspects, "See what is switched off, and which data sources are allowed. Rancher's ISO needs NoCloud; Cluster API on vSphere needs VMware.",
		`ls /etc/cloud/cloud-init.disabled; grep -r datasource_list /etc/cloud; cat /proc/cmdline`),
	atConsole(templateMachine, Manual, "Remove what Ubuntu's installer leaves, and reset cloud-init. Then shut down, make the template again and replace the machine.",
		`rm -f /etc/cloud/cloud-init.disabled /etc/cloud/cloud.cfg.d/99-installer.cfg /etc/cloud/cloud.cfg.d/subiquity-disable-cloudinit-networking.cfg && cloud-init clean --logs --seed`))
