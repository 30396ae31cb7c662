// Package vsphere presents a lab's workers as the virtual machines of govmomi's simulator.
package vsphere

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/falterlab/falter/detectors/collect"
	collector "github.com/falterlab/falter/detectors/collect/vsphere"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"
)

const user = "rancher@vsphere.local"

// Provider presents the lab's cloud as vSphere.
func Provider() cloud.Provider {
	return cloud.Provider{
		Handler:     NewHandler,
		Await:       awaitAddresses,
		Credentials: func(token string) string { return user + ":" + token },
		DiagnoseFlags: func(a cloud.Access) []string {
			return []string{"--vsphere-url", a.Endpoint + "/sdk", "--vsphere-vm", "*", "--vsphere-credentials-file", a.CredentialsFile}
		},
	}
}

// hypervisor keeps the simulator's machines as the lab reports them.
type hypervisor struct {
	world  *cloud.World
	model  *simulator.Model
	client *vim25.Client

	mu       sync.Mutex
	shown    map[string]cloud.Machine
	machines map[string]*object.VirtualMachine
}

// NewHandler serves the vSphere API at /sdk.
func NewHandler(world *cloud.World) (http.Handler, error) {
	ctx, model := context.Background(), simulator.ESX()
	model.Machine = 0
	if err := model.Create(); err != nil {
		return nil, err
	}
	login := url.UserPassword(user, world.State().OperatorToken)
	model.Service.Listen = &url.URL{User: login}
	model.Service.ServeMux = http.NewServeMux()
	model.Service.RegisterSDK(model.Map())
	client, err := vim25.NewClient(ctx, model.Service)
	if err != nil {
		return nil, err
	}
	return &hypervisor{world: world, model: model, client: client, shown: map[string]cloud.Machine{}, machines: map[string]*object.VirtualMachine{}}, nil
}

func (h *hypervisor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h.refresh(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	h.model.Service.ServeSDK(w, r)
}

func (h *hypervisor) refresh(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.world.State().Machines {
		if h.shown[m.Name] == m {
			continue
		}
		if h.machines[m.Name] == nil {
			vm, err := h.clone(ctx, m.Name)
			if err != nil {
				return fmt.Errorf("create %s: %w", m.Name, err)
			}
			h.machines[m.Name] = vm
		}
		vm := h.model.Map().Get(h.machines[m.Name].Reference()).(*simulator.VirtualMachine)
		h.model.Service.Context.WithLock(vm, func() { show(vm, m) })
		h.shown[m.Name] = m
	}
	return nil
}

// show sets what VMware Tools would report from inside the node.
func show(vm *simulator.VirtualMachine, m cloud.Machine) {
	vm.Guest.ToolsRunningStatus, vm.Guest.HostName, vm.Guest.IpAddress = string(types.VirtualMachineToolsRunningStatusGuestToolsRunning), m.Hostname, ""
	vm.Runtime.BootTime = &m.CreatedAt
	if m.Address.IsValid() {
		vm.Guest.IpAddress = m.Address.String()
	}
	for _, adapter := range object.VirtualDeviceList(vm.Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil)) {
		adapter.GetVirtualDevice().Connectable = &types.VirtualDeviceConnectInfo{Connected: !m.Unplugged}
	}
}

// clone makes a machine as Rancher's driver does: with one adapter, and its cloud-init data as an ISO.
func (h *hypervisor) clone(ctx context.Context, name string) (*object.VirtualMachine, error) {
	finder := find.NewFinder(h.client)
	folder, err := finder.DefaultFolder(ctx)
	if err != nil {
		return nil, err
	}
	pool, err := finder.DefaultResourcePool(ctx)
	if err != nil {
		return nil, err
	}
	adapter, err := object.VirtualDeviceList{}.CreateEthernetCard("vmxnet3", &types.VirtualEthernetCardNetworkBackingInfo{VirtualDeviceDeviceBackingInfo: types.VirtualDeviceDeviceBackingInfo{DeviceName: "VM Network"}})
	if err != nil {
		return nil, err
	}
	drive := &types.VirtualCdrom{VirtualDevice: types.VirtualDevice{Key: -2, ControllerKey: 200}}
	devices, err := object.VirtualDeviceList{adapter, object.VirtualDeviceList{}.InsertIso(drive, "[LocalDS_0] "+name+"/user-data.iso")}.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)
	if err != nil {
		return nil, err
	}
	task, err := folder.CreateVM(ctx, types.VirtualMachineConfigSpec{
		Name: name, GuestId: "debian11_64Guest", DeviceChange: devices, Files: &types.VirtualMachineFileInfo{VmPathName: "[LocalDS_0]"},
	}, pool, nil)
	if err != nil {
		return nil, err
	}
	created, err := task.WaitForResult(ctx)
	if err != nil {
		return nil, err
	}
	vm := object.NewVirtualMachine(h.client, created.Result.(types.ManagedObjectReference))
	if task, err = vm.PowerOn(ctx); err != nil {
		return nil, err
	}
	return vm, task.Wait(ctx)
}

// awaitAddresses prints what Rancher's driver does. The lab reports its guests once, so there is nothing to wait for.
func awaitAddresses(ctx context.Context, access cloud.Access, _ []cloud.Group, say func(string, ...any)) error {
	source, err := collector.Source(collector.Options{URL: access.Endpoint + "/sdk", Machines: []string{"*"}, CredentialsFile: access.CredentialsFile})
	if err != nil {
		return err
	}
	seen, err := collect.Gather(ctx, source)
	if err != nil {
		return err
	}
	for _, guest := range seen.Clouds[0].Guests {
		say("(%s) Uploading user-data.iso", guest.Name)
		say("(%s) Waiting for VMware Tools to come online...", guest.Name)
		if guest.Addresses == nil {
			return fmt.Errorf("(%s) timed out waiting for an IP address", guest.Name)
		}
	}
	return nil
}
