package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var (
	awsDeniedFix = steps(
		viaCloud(Inspects, "See which policy decides. For an assumed role, give the role's own ARN (arn:aws:iam::ACCOUNT:role/NAME).",
			`aws iam simulate-principal-policy --policy-source-arn {identity|IDENTITY_ARN} --action-names {action|ACTION}`),
		viaCloud(Manual, "Allow {action|the action} in a policy of that identity. A deny in a service control policy or a permissions boundary must be lifted there: no allow outranks it.",
			`aws iam put-role-policy --role-name ROLE --policy-name NAME --policy-document file://policy.json`))
	gcpDeniedFix = steps(viaCloud(Manual, "Grant a role that holds {action|the permission}. In a shared VPC, grant it in the host project, to GKE's own service agent too.",
		`gcloud projects add-iam-policy-binding PROJECT --member serviceAccount:ACCOUNT --role ROLE`))
)

// passedOver marks a refusal that the program goes on without, and one from an image registry.
const passedOver = `(?i)will skip|skipping|ignoring|continuing|level=warn|\bWARN(?:ING)?\b|pull(?:ing)? (?:and unpack )?image|ErrImagePull|downloadArtifacts`

var _ = register(Detector{
	Cause: IAMDenied,
	Page: Page{
		Title:      "The identity lacks a permission, or is not mapped to the cluster",
		What:       "The cloud knows who is calling and refuses the call. A provisioner then cannot make machines or networks, and a node whose role the cluster does not know cannot register.",
		LookAlikes: "With `credentials-invalid` the cloud does not accept the caller at all. Google also answers 403 for `api-disabled` and `quota-exceeded`: read the text. Kubernetes' own `is forbidden: User ... cannot list` is RBAC, not the cloud.",
		Fix:        "Grant the action that the message names to the identity that it names. On EKS, map the nodes' role with an access entry or in `aws-auth`.",
	},
	Explains:  []SymptomID{NodesMissing, PodUnschedulable, NodeNotReady},
	Check:     viaCloud(Inspects, "On EKS the nodes' role must have an access entry, or be in aws-auth.", `aws eks list-access-entries --cluster-name CLUSTER; kubectl -n kube-system get configmap aws-auth -o yaml`),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "aws-organisation", Phrases: []string{"explicit deny in a service control policy", "no service control policy allows"}, Unless: passedOver,
			Says: "A service control policy of the organisation refuses the call"},
		{Name: "aws-action", Phrases: []string{"is not authorized to perform"}, Unless: passedOver,
			Regexp: `(?:(?P<identity>arn:[\w:/+=,.@*<>-]+) )?is not authorized to perform:? ?(?P<action>[\w-]+: ?\w+)`,
			Says:   "AWS does not allow {identity|the caller} to perform {action}", Fix: awsDeniedFix},
		{Name: "aws-operation", Phrases: []string{"You are not authorized to perform this operation", "You are not authorized to use launch template", "Not authorized to perform sts:"},
			Regexp: mayHold(`(?:API: |to perform )(?P<action>\w+:\w+)`), Unless: passedOver + `|is not authorized to perform`,
			Says: "AWS does not allow the caller to perform {action|an operation}", Fix: awsDeniedFix},
		{Name: "aws-code", Phrases: []string{"UnauthorizedOperation", "AccessDenied", "does not have permission to assume", "could not be assumed because it does not exist or the trusted entity", "does not have the Amazon EKS Managed Policies", "AuthFailure.ServiceLinkedRoleCreationNotPermitted"},
			Regexp: `UnauthorizedOperation|AccessDenied(?:Exception)?[:)]|permission to assume|trusted entity|Managed Policies|ServiceLinkedRole`, Unless: passedOver + `|DBus|freedesktop`},
		{Name: "aws-key", Phrases: []string{"InvalidKMSKey.InvalidState", "KMS key provided is in an incorrect state", "Client error on launch"}, Hint: true},
		{Name: "eks-unmapped", Phrases: []string{"ARN is not mapped", "Identity is not mapped", "worker nodes do not have access to the cluster", "aws-auth ConfigMap in your cluster is invalid"},
			Regexp: mayHold(`(?P<identity>arn:aws[\w-]*:iam::[\w:/+=,.@-]+)`), ClearedBy: []Ref{nodeRegistered},
			Says: "The cluster has no mapping for {identity|the nodes' role}",
			Fix: steps(viaCloud(Manual, "Map the role. This form is for a role of nodes.",
				`aws eks create-access-entry --cluster-name CLUSTER --principal-arn {identity|NODE_ROLE_ARN} --type EC2_LINUX`))},
		{Name: "gcp-permission", Phrases: []string{"' permission for", `" permission(s)`, `" permission for`, "' denied on", `" denied on`, "is required to perform this operation", "does not have permission", "does not have storage."},
			Regexp: `(?:Required|[Pp]ermission|does not have) ['"]?(?P<action>[a-z]+\.[a-zA-Z]+\.[a-zA-Z]+)`, Unless: passedOver,
			Says: "Google Cloud does not grant the caller {action}", Fix: gcpDeniedFix},
		{Name: "gcp-act-as", Phrases: []string{"does not have access to service account", "SERVICE_ACCOUNT_ACCESS_DENIED"}, Regexp: mayHold(googleAccount),
			Says: "The caller may not act as the service account {account|of the nodes}",
			Fix: steps(viaCloud(Manual, "Let the caller use that account.",
				`gcloud iam service-accounts add-iam-policy-binding {account|ACCOUNT} --member CALLER --role roles/iam.serviceAccountUser`))},
		{Name: "gcp-refusal", Phrases: []string{
			"The caller does not have permission", "IAM_PERMISSION_DENIED", "SERVICE_ACCOUNT_MISSING_PERMISSIONS", "insufficient authentication scopes", "Error 403: Insufficient Permission",
			"Missing edit permissions on account", "Engine Service Agent is missing required permissions",
			"[PERMISSIONS_ERROR]",
		}, Unless: passedOver, Without: []Ref{Ref(APIDisabled)}},
		{Name: "azure", Phrases: []string{"does not have authorization to perform action", "does not have permission to perform action"}, Unless: passedOver,
			Regexp: mayHold(`object id '(?P<identity>[\w-]+)'`, `not have \w+ to perform action(?:\(s\))? '(?P<action>[^']+)'`, `scope(?:\(s\))? '(?P<scope>[^']+)'`),
			Says:   "Azure does not allow {identity|the client} the action {action|asked for}",
			Fix: steps(viaCloud(Manual, "Assign a role that holds {action|the action} on that scope; for networks it is Network Contributor. It can take some minutes to apply.",
				`az role assignment create --assignee {identity|OBJECT_ID} --role ROLE --scope {scope|SCOPE}`))},
		{Name: "vsphere", Phrases: []string{"Permission to perform this operation was denied", "types.NoPermission"},
			Says: "vCenter refuses the user a privilege",
			Fix:  steps(viaCloud(Manual, "The user needs a role on the template, folder, resource pool, datastore and network, each. This lists who has which.", `govc permissions.ls OBJECT_PATH`))},
		{Name: "other-clouds", Phrases: []string{
			"AuthorizationFailed", "Insufficient privileges to complete the operation", "Authorization_RequestDenied", "Policy doesn't allow", "disallowed by policy",
			"NotAuthorizedOrNotFound", "credentials insufficient for performing cluster installation", "Forbidden.RAM", "Permission check failed (",
		}, Unless: passedOver},
		statement("The cloud identity lacks a permission",
			`(?:service account|service principal|\brole|identity|credentials)\b`+gap+`(?:is missing|are missing|lacks|does not have) (?:the )?(?:required|necessary|sufficient) permissions?`,
			"required permission", "necessary permission", "sufficient permission").unless(passedOver),
	},
	Fix: steps(viaCloud(Manual, "Confirm who is calling, then grant that identity what the evidence names.",
		`aws sts get-caller-identity  # Google: gcloud auth list; Azure: az account show; OpenStack: openstack token issue`)),
	Live: iamDeniedLive,
})

func iamDeniedLive(b *scene) Verdict {
	launcher := launchVerdict(b, evidence.NotPermitted, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		e := errors[0]
		return Finding{
			Summary: fmt.Sprintf("%s: %s lacks the permission %s on %s.", g.shortfall(), cmp.Or(e.Identity, "the identity that creates them"), e.Permission, e.Resource),
			Fix:     cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.grantToLauncher(g, e) }),
		}, true
	})
	nodes := identityFindings(b, deniedNodes)
	return Verdict{Findings: append(launcher.Findings, nodes...), RuledOut: launcher.RuledOut && len(nodes) == 0}
}

// deniedNodes judges the nodes' own identity. Many clusters run without a recommended role,
// so its lack counts only where nodes fail to register; an unmapped identity can never work.
func deniedNodes(id evidence.Identity, users []cloudGroup) (Finding, bool) {
	var problem string
	switch {
	case id.State != evidence.IdentityEnabled:
		return Finding{}, false
	case id.Unmapped:
		problem = "is not mapped to the cluster as a node"
	case len(id.Lacks) > 0 && slices.ContainsFunc(users, func(g cloudGroup) bool { return g.JoinFailure != "" }):
		problem = "lacks " + strings.Join(id.Lacks, ", ")
	default:
		return Finding{}, false
	}
	g := users[0]
	return Finding{
		Summary:  fmt.Sprintf("The machines of %s run as %s, which %s.", groupNames(users), id.Name, problem),
		Evidence: []Quote{cloudQuote(g.cloud, "identity "+id.Name, "%s", cmp.Or(id.Message, problem))},
		Fix:      cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.grantToNodes(g, id) }),
	}, true
}
