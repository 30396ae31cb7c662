package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var leaseObtained = signal(Message{Name: "lease-obtained", Phrases: []string{
	"DHCPACK of", "DHCPACK from", "DHCPv4 address", "state changed new lease", "Received dhcp lease on", "Found IP for machine", "found domain IP", ": IP address: ",
}, Unless: `(?i)fail|could not|lost`})

var _ = register(Detector{
	Cause: GuestNoIP,
	Page: Page{
		Title:      "The VM got no IP address",
		What:       "The VM is powered on, but no address is known for it, so the provisioner has nothing to connect to. Its network has no DHCP, its adapter is not connected, or the guest does not bring it up.",
		LookAlikes: "A hypervisor learns the address from the guest's tools: if the console shows an address, install `open-vm-tools` or `qemu-guest-agent`. Retries while a VM boots are normal; only the final timeout counts.",
		Fix:        "Put the VM on a network with DHCP or give it a static address, and check that the template's network configuration does not name an old adapter or MAC address.",
	},
	Explains:  []SymptomID{SSHUnavailable, NodesMissing},
	Check:     atConsole(newMachine, Inspects, "An adapter other than lo must be UP, with an address that is not link-local.", `ip -brief address`),
	ClearedBy: append([]Ref{leaseObtained}, sshWorked...),
	Messages: []Message{
		{Name: "leases", Phrases: []string{"IP address never found in dhcp leases file"}, Says: "The host's DHCP server never gave the VM an address",
			Fix: steps(atDesk(Manual, "On macOS the firewall or a VPN often blocks the built-in DHCP server. Allow it, then delete the VM and start again.",
				`sudo /usr/libexec/ApplicationFirewall/socketfilterfw --add /usr/libexec/bootpd && sudo /usr/libexec/ApplicationFirewall/socketfilterfw --unblock /usr/libexec/bootpd`))},
		{Name: "machine-driver", Phrases: []string{
			"didn't return an IP after", "didn't return IP after", "did not return IP after", "IP not available after waiting", "No IP despite waiting for one", "No IP found for the machine",
			"Could not find matching IP for MAC address", "provision: IP not found", "Too many retries waiting for IP", "never returned an IP", "DRV_NO_IP", "KVM2_NO_IP",
		}, Unless: `will retry`, Says: "The driver waited for the VM's address in vain"},
		{Name: "hypervisor", Phrases: []string{
			"timeout waiting for an available IP address", "timeout waiting for a routeable interface", "timeout waiting for a routable", "Timeout waiting for IP", "Timed out waiting for IP",
			"couldn't retrieve IP address of domain", "timed out waiting for an IP", "Timeout while waiting for IP", "Waiting for IP address timed out", "timeout while waiting for VM to get an IP",
			"to publish the network interfaces", "Hyper-V failed to determine your machine's IP address", "Failed to determine IP address", "Unable to get the IP address of VM",
			"become 'all-addresses-obtained'",
		}, Unless: `(?i)\bIP(?:AM|v6|sec|tables|set)|load.?balancer|\bpod\b|waiting for IP[a-z]`, Says: "The hypervisor reported no address for the VM in time"},
		// A spare adapter with no DHCP is common on a machine that works.
		{Name: "dhcp", Phrases: []string{"No DHCPOFFERS received", "NoDHCPLeaseError", "): request timed out", "No lease, failing", "no valid interfaces found", "timed out waiting for a valid DHCP"},
			Regexp: `DHCPOFFERS|NoDHCPLeaseError|dhcp4 \(|[Nn]o lease, failing|valid DHCP`, Without: append([]Ref{leaseObtained, datasourceFound}, nodeStarted...), Says: "No DHCP server answers the guest"},
		{Name: "waiting", Phrases: []string{"could not find an IP address for", "unable to find current IP address of domain", "WaitingForIPAllocation", "WaitingForNetworkAddresses", "IP address is not set"}, Hint: true},
		statement("The machine got no address",
			`\b(?:vm|virtual machine|guest|instance|machine|domain)\b`+gap+`(?:did not|didn.t|failed to|never|could not) (?:get|got|obtain|acquire|receive)\w* (?:an? )?(?:ip|dhcp)\b`,
			"get an IP", "got an IP", "obtain an IP", "acquire an IP", "receive an IP", "a DHCP lease").unless(`(?i)\bpod\b|retry`),
	},
	Fix:    addressFix,
	Live:   guestsLackAddresses,
	OnNode: hasNoAddress,
	Hides:  []Cause{RouteMissing},
})

var addressFix = steps(
	atConsole(newMachine, Inspects, "With an address here, the guest's tools are missing or stopped. With none, look at the adapter's network and its DHCP server.",
		`ip -brief address; systemctl is-active open-vm-tools vmtoolsd qemu-guest-agent`),
	atConsole(templateMachine, Manual, "The template must ask for DHCP on whatever adapter it gets, with no fixed name or MAC address.",
		`grep -r . /etc/netplan /etc/NetworkManager/system-connections /etc/sysconfig/network-scripts`))

func guestsLackAddresses(b *scene) (verdict Verdict) {
	for cloud, guest := range b.guests() {
		f := Finding{Node: guest.Name, Fix: addressFix(Facts{"node": guest.Name})}
		switch {
		case len(guest.Addresses) > 0:
			continue
		case guest.ConnectedAdapters == 0:
			f.Summary = fmt.Sprintf("%s has no address: none of its %d network adapters is connected.", guest.Name, guest.Adapters)
			f.Fix = []Step{viaCloud(Manual, "Connect the adapter, and set it to connect at power-on in the template.", shell("govc device.connect -vm %s ethernet-0", guest.Name))}
		case guest.ToolsRunning && b.pastSetUp(guest):
			f.Summary = fmt.Sprintf("%s has been on for %s, and has no address: its network has no DHCP, or the template does not ask for it.", guest.Name, roughly(b.CollectedAt.Sub(guest.BootedAt)))
		default:
			continue
		}
		f.Evidence = []Quote{cloudQuote(cloud, "VM "+guest.Name, "on, with %d of %d adapters connected, and no address", guest.ConnectedAdapters, guest.Adapters)}
		verdict.Findings = append(verdict.Findings, f)
	}
	return verdict
}

// hasNoAddress sees it from inside, as with --local at the machine's console.
func hasNoAddress(_ *scene, node *cluster.Node) *Finding {
	network, read := evidence.HostNetwork.Of(node.Host)
	if !read || len(node.Addresses()) > 0 || node.Access.Transport == evidence.TransportSSH || !node.NeedsAPI {
		return nil
	}
	return &Finding{
		Summary:  fmt.Sprintf("%s has no address on any interface.", node.Name),
		Evidence: measured(node, "ip address", "%d interfaces, none with an address that others can reach", len(network.Links)),
		Fix:      addressFix(Facts{"node": node.Name}),
	}
}
