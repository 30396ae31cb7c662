package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// googleAccount captures a service account's address, also where a reporter has masked part of it.
const googleAccount = `(?P<account>[^\s"'/:\[(]+@[^\s"']*gserviceaccount\.com)`

var (
	enableAccountFix = steps(viaCloud(Manual, "Enable the account, or give the node pool one of its own with --service-account.",
		`gcloud iam service-accounts enable {account|ACCOUNT}`))
	restoreAccountFix = steps(
		viaCloud(Manual, "Within 30 days of its deletion, {account|the account} can be restored by its numeric id, which the audit log has.",
			`gcloud iam service-accounts undelete ACCOUNT_ID`),
		viaCloud(Manual, "Or run the nodes as another account. A new cluster's first pool needs it too, even if that pool is removed at once.",
			`gcloud container node-pools create POOL --cluster CLUSTER --location LOCATION --service-account OTHER_ACCOUNT`))
)

var _ = register(Detector{
	Cause: IAMDisabled,
	Page: Page{
		Title:      "The nodes' service account or role is disabled or deleted",
		What:       "A cloud node proves who it is with its service account or role. When that identity is disabled or gone, machines are refused, or they boot and get no token, so that not one of them registers.",
		LookAlikes: "A firewall or a missing route also keeps every node out, but leaves the account intact. With `iam-denied` the identity exists and lacks a permission; with `credentials-invalid` it is the provisioner that cannot sign in. A Kubernetes ServiceAccount that is not found is another matter.",
		Fix:        "Enable or restore the identity, or make the node group again with one that exists.",
	},
	Explains:  []SymptomID{NodesMissing, PodUnschedulable, NodeNotReady},
	Hides:     []Cause{IAMDenied, CredentialsInvalid},
	Check:     viaCloud(Inspects, "The nodes' account must be listed, and not disabled. On GKE the default is NUMBER-compute@developer.gserviceaccount.com.", `gcloud iam service-accounts list --format='table(email,disabled)'  # AWS: aws iam get-role --role-name NODE_ROLE`),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "gcp-disabled", Phrases: []string{"is disabled", "has been disabled", "was disabled"},
			Regexp: `(?:(?:[Ss]ervice [Aa]ccount \S*?)?` + googleAccount + `|[Ss]ervice [Aa]ccount \S+@\S+)["')\]]* (?:is|has been|was) disabled`,
			Says:   "The service account {account|of the nodes} is disabled", Fix: enableAccountFix},
		{Name: "gcp-token", Phrases: []string{"Robot is disabled", "SERVICE_ACCOUNT_DISABLED", "Service account is disabled", "disabled service account", "service account has been disabled"},
			Says: "Google refuses a service account because it is disabled", Fix: enableAccountFix},
		{Name: "gcp-missing", Phrases: []string{"gserviceaccount.com"},
			Regexp: googleAccount + `["')\]]*(?: of type 'serviceAccount')? (?:does not exist|(?:was |is )?not found|(?:was|is|has been) deleted)`,
			Says:   "The service account {account} does not exist", Fix: restoreAccountFix},
		{Name: "gcp-unknown", Phrases: []string{"Gaia id not found for email", "Invalid grant: account not found", "SERVICE_ACCOUNT_DELETED", "scale.up.error.service.account.deleted", "Service account deleted", "Account has been deleted", "Service account is deleted"},
			Regexp: mayHold(`for email ` + googleAccount), Says: "The service account {account|in use} is deleted or disabled", Fix: restoreAccountFix},
		{Name: "aws-role", Phrases: []string{"IamNodeRoleNotFound", "IamInstanceProfileNotFound", "The role with name", "Instance Profile ", "Invalid IAM Instance Profile"},
			Regexp: `Iam(?:NodeRole|InstanceProfile)NotFound|(?:The role with name|Instance Profile) (?P<role>[\w+=,.@-]+) cannot be found|Invalid IAM Instance Profile`,
			Unless: `(?i)delet|destroy|detach|remov|\[DEBUG\]|retrying`, ClearedBy: []Ref{machineLaunched},
			Says: "The role or instance profile {role|of the nodes} does not exist",
			Fix:  steps(viaCloud(Manual, "Make it again under the same name, or make a new node group with one that exists. One that was only just made takes some seconds to show.", `aws iam list-instance-profiles-for-role --role-name {role|NODE_ROLE}`))},
		{Name: "azure", Phrases: []string{"AADSTS7000112", "ServicePrincipalNotFound", "FailedIdentityOperation"},
			Regexp: `AADSTS7000112|ServicePrincipalNotFound|FailedIdentityOperation.*(?:not found|NotFound)`,
			Says:   "The cluster's service principal or managed identity is disabled, or Azure cannot find it",
			Fix:    steps(viaCloud(Manual, "Enable it, or give the cluster another with `az aks update-credentials`. One that was only just made takes minutes to show.", `az ad sp show --id CLIENT_ID --query accountEnabled`))},
	},
	Fix:  enableAccountFix,
	Live: iamDisabledLive,
})

func iamDisabledLive(b *scene) Verdict {
	return Verdict{Findings: identityFindings(b, func(id evidence.Identity, users []cloudGroup) (Finding, bool) {
		g := users[0]
		f := Finding{
			Summary:  fmt.Sprintf("The machines of %s run as %s, which is %s.", groupNames(users), id.Name, id.State),
			Evidence: []Quote{cloudQuote(g.cloud, "identity "+id.Name, "%s", strings.TrimSuffix(string(id.State)+": "+id.Message, ": "))},
			Fix:      cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.restoreIdentity(g, id) }),
		}
		return f, id.State == evidence.IdentityDisabled || id.State == evidence.IdentityDeleted
	})}
}

// identityFindings judges each identity that some group's machines run as, or would.
func identityFindings(b *scene, judge func(id evidence.Identity, users []cloudGroup) (Finding, bool)) []Finding {
	var findings []Finding
	for i := range b.Clouds {
		for _, id := range b.Clouds[i].Identities {
			users := slices.DeleteFunc(slices.Collect(cloudGroups(b)), func(g cloudGroup) bool {
				return g.cloud != &b.Clouds[i] || g.Identity != id.Name || !g.wantsMachines()
			})
			if len(users) == 0 {
				continue
			}
			if f, found := judge(id, users); found {
				for _, g := range users {
					f.Evidence = append(f.Evidence, g.trouble()...)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func groupNames(groups []cloudGroup) string {
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	if len(names) == 1 {
		return "node group " + names[0]
	}
	return "node groups " + strings.Join(names, ", ")
}
