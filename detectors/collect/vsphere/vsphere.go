// Package vsphere collects what vCenter or ESXi knows of some virtual machines. It only reads.
package vsphere

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// Options say which machines to read, and how to log in.
type Options struct {
	URL string
	// Machines are names, or globs of names.
	Machines []string
	// CredentialsFile holds USER:PASSWORD. Without it, GOVC_USERNAME and GOVC_PASSWORD are used.
	CredentialsFile string
	// CAFile holds the authority of the server's certificate, where the system does not know it.
	CAFile string
}

const deadline = 30 * time.Second

// Source checks the options, and returns the collector.
func Source(o Options) (collect.Source, error) {
	address, err := soap.ParseURL(o.URL)
	if err != nil || address == nil || len(o.Machines) == 0 {
		return nil, errors.New("vSphere needs --vsphere-url, such as vcenter.example.com, and --vsphere-vm")
	}
	user, password := os.Getenv("GOVC_USERNAME"), os.Getenv("GOVC_PASSWORD")
	if o.CredentialsFile != "" {
		text, err := os.ReadFile(o.CredentialsFile)
		if err != nil {
			return nil, err
		}
		user, password, _ = strings.Cut(strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n"), ":")
	}
	if user == "" || password == "" {
		return nil, errors.New("vSphere needs GOVC_USERNAME and GOVC_PASSWORD, or --vsphere-credentials-file with USER:PASSWORD")
	}
	address.User = nil
	transport := soap.NewClient(address, false)
	if o.CAFile != "" {
		if err := transport.SetRootCAs(o.CAFile); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (*evidence.Bundle, error) {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		cloud := evidence.Cloud{Provider: evidence.VSphere, Account: address.Host}
		guests, err := read(ctx, transport, url.UserPassword(user, password), o.Machines)
		switch cloud.Guests = guests; {
		case fault.Is(err, &types.InvalidLogin{}):
			cloud.Refusals = []evidence.Refusal{{Kind: evidence.BadCredentials, Service: "vSphere", Message: err.Error()}}
		case err != nil:
			return &evidence.Bundle{Skipped: []evidence.Skip{{Source: "vSphere " + address.Host, Reason: err.Error()}}}, nil
		}
		return &evidence.Bundle{Clouds: []evidence.Cloud{cloud}}, nil
	}, nil
}

func read(ctx context.Context, transport *soap.Client, login *url.Userinfo, globs []string) ([]evidence.Guest, error) {
	client, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return nil, err
	}
	client.RoundTripper = vim25.Retry(client.RoundTripper, vim25.RetryTemporaryNetworkError, 3)
	sessions := session.NewManager(client)
	if err := sessions.Login(ctx, login); err != nil {
		return nil, err
	}
	defer sessions.Logout(ctx) //nolint:errcheck // the session would expire by itself
	kinds := []string{"VirtualMachine"}
	inventory, err := view.NewManager(client).CreateContainerView(ctx, client.ServiceContent.RootFolder, kinds, true)
	if err != nil {
		return nil, err
	}
	var named, machines []mo.VirtualMachine
	if err := inventory.Retrieve(ctx, kinds, []string{"name"}, &named); err != nil {
		return nil, err
	}
	var wanted []types.ManagedObjectReference
	for _, vm := range named {
		if slices.ContainsFunc(globs, func(glob string) bool { matches, _ := path.Match(glob, vm.Name); return matches || glob == vm.Name }) {
			wanted = append(wanted, vm.Self)
		}
	}
	if wanted == nil {
		return nil, fmt.Errorf("no virtual machine is named %s, or this user lacks System.Read on it", strings.Join(globs, " or "))
	}
	err = property.DefaultCollector(client).Retrieve(ctx, wanted, []string{"name", "runtime", "guest", "config.hardware.device", "config.extraConfig"}, &machines)
	guests := make([]evidence.Guest, len(machines))
	for i, vm := range machines {
		guests[i] = guestOf(vm)
	}
	return guests, err
}

func guestOf(vm mo.VirtualMachine) evidence.Guest {
	// A machine whose settings cannot be read says nothing.
	guest := evidence.Guest{Name: vm.Name, On: vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn && vm.Config != nil}
	if !guest.On {
		return guest
	}
	if vm.Runtime.BootTime != nil {
		guest.BootedAt = *vm.Runtime.BootTime
	}
	if vm.Guest != nil {
		guest.ToolsRunning, guest.HostName = vm.Guest.ToolsRunningStatus == string(types.VirtualMachineToolsRunningStatusGuestToolsRunning), vm.Guest.HostName
		texts := []string{vm.Guest.IpAddress}
		for _, adapter := range vm.Guest.Net {
			texts = append(texts, adapter.IpAddress...)
		}
		for _, text := range texts {
			if address, err := netip.ParseAddr(text); err == nil && address.IsGlobalUnicast() && !slices.Contains(guest.Addresses, address) {
				guest.Addresses = append(guest.Addresses, address)
			}
		}
	}
	for _, device := range vm.Config.Hardware.Device {
		connected := device.GetVirtualDevice().Connectable != nil && device.GetVirtualDevice().Connectable.Connected
		if _, isAdapter := device.(types.BaseVirtualEthernetCard); isAdapter {
			if guest.Adapters++; connected {
				guest.ConnectedAdapters++
			}
		}
		if iso, ok := device.GetVirtualDevice().Backing.(*types.VirtualCdromIsoBackingInfo); ok && seedImage().MatchString(iso.FileName) {
			guest.Seed = iso.FileName
		}
	}
	for _, option := range vm.Config.ExtraConfig {
		if key := option.GetOptionValue().Key; key == "guestinfo.metadata" {
			guest.Seed = key // its value can hold secrets
		}
	}
	return guest
}

var seedImage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(user-?data|cidata|seed|cloud-?init)[^/]*\.iso$`)
})
