package aws

import (
	"bufio"
	"io"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
)

// startMoto runs an AWS emulator that others wrote, on loopback, and returns the options that reach it.
func startMoto(t *testing.T) Options {
	if _, err := exec.LookPath("moto_server"); err != nil {
		t.Skip("needs moto_server: pip install 'moto[server]', or conda-forge's moto, flask and flask-cors")
	}
	g := NewWithT(t)
	server := exec.Command("moto_server", "--host", "127.0.0.1", "--port", "0")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"}
	log, err := server.StderrPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Start()).To(Succeed())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })

	o := Options{Cluster: "shop", Region: "eu-west-1", CredentialsFile: filepath.Join(t.TempDir(), "keys.json")}
	for lines := bufio.NewScanner(log); o.Endpoint == "" && lines.Scan(); {
		o.Endpoint = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	g.Expect(o.Endpoint).NotTo(BeEmpty(), "moto_server ended")
	go func() { _, _ = io.Copy(io.Discard, log) }()
	g.Expect(os.WriteFile(o.CredentialsFile, []byte(`{"AccessKeyId": "test", "SecretAccessKey": "test"}`), 0o600)).To(Succeed())
	return o
}

// createCluster makes an EKS cluster with a managed group, and a group of its own with three machines in a /28.
func createCluster(t *testing.T, r *reader) {
	g, ctx := NewWithT(t), t.Context()
	var made struct {
		VPC      string `xml:"vpc>vpcId"`
		Subnet   string `xml:"subnet>subnetId"`
		Group    string `xml:"groupId"`
		Template string `xml:"launchTemplate>launchTemplateId"`
	}
	ec2 := func(action, query string) {
		values, _ := url.ParseQuery(query)
		g.Expect(r.ec2.call(ctx, action, values, &made)).To(Succeed(), action)
	}
	ec2("CreateVpc", "CidrBlock=10.0.0.0/16")
	ec2("CreateSubnet", "CidrBlock=10.0.1.0/28&AvailabilityZone=eu-west-1a&VpcId="+made.VPC)
	ec2("CreateSecurityGroup", "GroupName=nodes&GroupDescription=nodes&VpcId="+made.VPC)
	ec2("CreateLaunchTemplate", "LaunchTemplateName=nodes&LaunchTemplateData.ImageId=ami-12c6146b&LaunchTemplateData.InstanceType=m5.xlarge"+
		"&LaunchTemplateData.IamInstanceProfile.Name=nodes&LaunchTemplateData.SecurityGroupId.1="+made.Group)

	nodes, shop, subnets := aws.String("nodes"), aws.String("shop"), []string{made.Subnet}
	role, err := r.iam.CreateRole(ctx, &iam.CreateRoleInput{RoleName: nodes, AssumeRolePolicyDocument: aws.String("{}")})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.iam.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: nodes})).NotTo(BeNil())
	g.Expect(r.iam.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: nodes, RoleName: nodes})).NotTo(BeNil())
	g.Expect(r.eks.CreateCluster(ctx, &eks.CreateClusterInput{Name: shop, RoleArn: role.Role.Arn,
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: subnets}})).NotTo(BeNil())
	g.Expect(r.eks.CreateNodegroup(ctx, &eks.CreateNodegroupInput{ClusterName: shop, NodegroupName: aws.String("batch"), NodeRole: role.Role.Arn, Subnets: subnets,
		InstanceTypes: []string{"c5.large"}, CapacityType: ekstypes.CapacityTypesSpot, Labels: map[string]string{"pool": "batch"}})).NotTo(BeNil())
	g.Expect(r.scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: aws.String("web"), MinSize: aws.Int32(1), DesiredCapacity: aws.Int32(3), MaxSize: aws.Int32(30), VPCZoneIdentifier: &made.Subnet,
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: &made.Template, Version: aws.String("1")},
		Tags:           []scalingtypes.Tag{{Key: aws.String(ownerTag("shop")), Value: aws.String("owned")}},
	})).NotTo(BeNil())
}

func TestAgainstMoto(t *testing.T) {
	g, options := NewWithT(t), startMoto(t)
	access, err := newAccess(options)
	g.Expect(err).NotTo(HaveOccurred())
	config, err := access.config(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	admin := newReader(config)
	createCluster(t, admin)
	read := func() *evidence.Bundle {
		source, err := Source(options)
		g.Expect(err).NotTo(HaveOccurred())
		bundle, err := collect.Gather(t.Context(), source)
		g.Expect(err).NotTo(HaveOccurred())
		return bundle
	}

	bundle := read()
	t.Log("what moto lacks:", bundle.Skipped)
	g.Expect(detectors.Diagnose(bundle).Findings).To(BeEmpty())
	g.Expect(bundle.Clouds).To(HaveLen(1))
	g.Expect(bundle.Clouds[0].Groups).To(ConsistOf(
		And(HaveField("Name", "batch"), HaveField("Spot", true), HaveField("Shape.CPUs", BeEquivalentTo(2)), HaveField("Labels", HaveKeyWithValue("pool", "batch"))),
		And(HaveField("Name", "web"), HaveField("Shape.CPUs", BeEquivalentTo(4)), HaveField("Autoscaling.Max", 30), HaveField("Identity", HaveSuffix("role/nodes")),
			HaveField("Machines", And(HaveLen(3), HaveEach(HaveField("Address", Satisfy(netip.MustParsePrefix("10.0.1.0/28").Contains))))))))
	g.Expect(bundle.Clouds[0].Subnets).To(ConsistOf(HaveField("Ranges", ConsistOf(HaveField("Free", BeEquivalentTo(8))))))

	bundle.PlannedNodes = 20
	g.Expect(detectors.Diagnose(bundle).Findings).To(ContainElement(HaveField("Cause", detectors.SubnetExhausted)))

	nodes := aws.String("nodes")
	g.Expect(admin.iam.RemoveRoleFromInstanceProfile(t.Context(), &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: nodes, RoleName: nodes})).NotTo(BeNil())
	g.Expect(admin.iam.DeleteRole(t.Context(), &iam.DeleteRoleInput{RoleName: nodes})).NotTo(BeNil())
	g.Expect(detectors.Diagnose(read()).Findings).To(ContainElement(HaveField("Cause", detectors.IAMDisabled)))
}
