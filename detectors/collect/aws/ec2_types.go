package aws

import (
	"net/netip"
	"time"
)

// The parts of EC2's replies that the model needs. User data, which holds secrets, is never decoded.
type (
	instance struct {
		ID         string    `xml:"instanceId"`
		Type       string    `xml:"instanceType"`
		State      string    `xml:"instanceState>name"`
		Lifecycle  string    `xml:"instanceLifecycle"`
		LaunchTime time.Time `xml:"launchTime"`
		Profile    string    `xml:"iamInstanceProfile>arn"`
		Subnet     string    `xml:"subnetId"`
		Address    string    `xml:"privateIpAddress"`
		Public     string    `xml:"ipAddress"`
		Groups     []string  `xml:"groupSet>item>groupId"`
	}
	instanceType struct {
		Name          string   `xml:"instanceType"`
		CPUs          int64    `xml:"vCpuInfo>defaultVCpus"`
		MemoryMiB     int64    `xml:"memoryInfo>sizeInMiB"`
		Architectures []string `xml:"processorInfo>supportedArchitectures>item"`
		Interfaces    int64    `xml:"networkInfo>maximumNetworkInterfaces"`
		AddressesEach int64    `xml:"networkInfo>ipv4AddressesPerInterface"`
		GPUs          []struct {
			Maker string `xml:"manufacturer"`
			Count int64  `xml:"count"`
		} `xml:"gpuInfo>gpus>item"`
	}
	launchTemplate struct {
		Type        string `xml:"launchTemplateData>instanceType"`
		Market      string `xml:"launchTemplateData>instanceMarketOptions>marketType"`
		ProfileARN  string `xml:"launchTemplateData>iamInstanceProfile>arn"`
		ProfileName string `xml:"launchTemplateData>iamInstanceProfile>name"`
	}
	subnet struct {
		ID    string       `xml:"subnetId"`
		VPC   string       `xml:"vpcId"`
		Owner string       `xml:"ownerId"`
		Range netip.Prefix `xml:"cidrBlock"`
		Free  int64        `xml:"availableIpAddressCount"`
	}
	networkInterface struct {
		Address netip.Addr `xml:"privateIpAddress"`
		Groups  []string   `xml:"groupSet>item>groupId"`
	}
	securityGroup struct {
		ID       string       `xml:"groupId"`
		Inbound  []permission `xml:"ipPermissions>item"`
		Outbound []permission `xml:"ipPermissionsEgress>item"`
	}
	permission struct {
		Protocol    string         `xml:"ipProtocol"`
		From        int            `xml:"fromPort"`
		To          int            `xml:"toPort"`
		Ranges      []netip.Prefix `xml:"ipRanges>item>cidrIp"`
		Groups      []string       `xml:"groups>item>groupId"`
		PrefixLists []string       `xml:"prefixListIds>item>prefixListId"`
	}
	networkACL struct {
		ID      string     `xml:"networkAclId"`
		Subnets []string   `xml:"associationSet>item>subnetId"`
		Entries []aclEntry `xml:"entrySet>item"`
	}
	aclEntry struct {
		Number   int64        `xml:"ruleNumber"`
		Outbound bool         `xml:"egress"`
		Action   string       `xml:"ruleAction"`
		Protocol string       `xml:"protocol"`
		From     int          `xml:"portRange>from"`
		To       int          `xml:"portRange>to"`
		Range    netip.Prefix `xml:"cidrBlock"`
	}
	routeTable struct {
		ID      string   `xml:"routeTableId"`
		Subnets []string `xml:"associationSet>item>subnetId"`
		Main    []bool   `xml:"associationSet>item>main"`
		Routes  []route  `xml:"routeSet>item"`
	}
	route struct {
		Destination netip.Prefix `xml:"destinationCidrBlock"`
		PrefixList  string       `xml:"destinationPrefixListId"`
		Gateway     string       `xml:"gatewayId"`
		State       string       `xml:"state"`
	}
)

// The pages that hold them.
type (
	instancePage struct {
		paged
		Items []instance `xml:"reservationSet>item>instancesSet>item"`
	}
	instanceTypePage struct {
		paged
		Items []instanceType `xml:"instanceTypeSet>item"`
	}
	launchTemplatePage struct {
		paged
		Items []launchTemplate `xml:"launchTemplateVersionSet>item"`
	}
	subnetPage struct {
		paged
		Items []subnet `xml:"subnetSet>item"`
	}
	networkInterfacePage struct {
		paged
		Items []networkInterface `xml:"networkInterfaceSet>item"`
	}
	securityGroupPage struct {
		paged
		Items []securityGroup `xml:"securityGroupInfo>item"`
	}
	networkACLPage struct {
		paged
		Items []networkACL `xml:"networkAclSet>item"`
	}
	routeTablePage struct {
		paged
		Items []routeTable `xml:"routeTableSet>item"`
	}
	endpointServicePage struct {
		paged
		Items []string `xml:"vpcEndpointSet>item>serviceName"`
	}
)

func (p instancePage) items() []instance                 { return p.Items }
func (p instanceTypePage) items() []instanceType         { return p.Items }
func (p launchTemplatePage) items() []launchTemplate     { return p.Items }
func (p subnetPage) items() []subnet                     { return p.Items }
func (p networkInterfacePage) items() []networkInterface { return p.Items }
func (p securityGroupPage) items() []securityGroup       { return p.Items }
func (p networkACLPage) items() []networkACL             { return p.Items }
func (p routeTablePage) items() []routeTable             { return p.Items }
func (p endpointServicePage) items() []string            { return p.Items }
