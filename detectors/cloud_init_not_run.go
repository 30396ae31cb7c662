package detectors

import "slices"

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
	Fix: steps(
		atConsole(thisNode, Inspects, "See what is switched off, and which data sources are allowed. Rancher's ISO needs NoCloud; Cluster API on vSphere needs VMware.",
			`ls /etc/cloud/cloud-init.disabled; grep -r datasource_list /etc/cloud; cat /proc/cmdline`),
		atConsole(templateMachine, Manual, "Remove what Ubuntu's installer leaves, and reset cloud-init. Then shut down, make the template again and replace the machine.",
			`rm -f /etc/cloud/cloud-init.disabled /etc/cloud/cloud.cfg.d/99-installer.cfg /etc/cloud/cloud.cfg.d/subiquity-disable-cloudinit-networking.cfg && cloud-init clean --logs --seed`)),
})

const templateMachine = "the VM from which the template is made"
