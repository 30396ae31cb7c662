package detectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

// renew says how to replace credentials. A tool keeps a copy of its own, which people forget.
func renew(how, command string) func(Facts) []Step {
	return steps(viaCloud(Manual, how+" Then update the copy that the provisioner uses: its cloud credential, secret or environment.", command))
}

var (
	awsRenewFix = renew("Sign in again or make a new access key, until this names the right account. A stale AWS_SESSION_TOKEN spoils good keys.", `aws sts get-caller-identity`)
	gcpRenewFix = renew("Sign in again, or make a new key for the service account.", `gcloud auth application-default login`)
)

var _ = register(Detector{
	Cause: CredentialsInvalid,
	Page: Page{
		Title:      "The provisioner's cloud credentials are wrong, expired or missing",
		What:       "The cloud does not accept the key, secret or password that the provisioner presents. Nothing is created, and any wait that follows times out.",
		LookAlikes: "With `iam-denied` the sign-in works and one action is refused. `Signature expired` and `token used before issued` are `clock-skew`. An expired token of a state store, a registry or the cluster itself is not the cloud's.",
		Fix:        "Renew the credentials, prove them with the cloud's own command line, and replace the copy that the provisioner holds.",
	},
	Explains:  []SymptomID{NodesMissing, PodUnschedulable, SSHUnavailable},
	Check:     viaCloud(Inspects, "With the provisioner's credentials, this must name the account.", `aws sts get-caller-identity  # Google: gcloud projects list; Azure: az group list; vSphere: govc about`),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "aws-expired", Phrases: []string{"security token included in the request is expired", "ExpiredToken", "SSO session has expired", "SSO session associated with this profile has expired", "cached SSO token is expired", "Token has expired and refresh failed"},
			Regexp: `security token|\bExpiredToken(?:Exception)?\b|SSO|refresh failed`, Says: "The AWS session has expired", Fix: awsRenewFix},
		{Name: "aws-wrong", Phrases: []string{
			"security token included in the request is invalid", "InvalidClientTokenId", "not able to validate the provided access credentials", "UnrecognizedClientException",
			"InvalidAccessKeyId", "Access Key Id you provided does not exist", "signature we calculated does not match",
			"AuthFailure: ",
		}, Without: []Ref{Ref(ClockSkew)}, Says: "AWS does not accept the access key", Fix: awsRenewFix},
		{Name: "aws-missing", Phrases: []string{"NoCredentialProviders", "Unable to locate credentials", "no valid credential sources"},
			Unless: `aws_credentials\.go|credentialprovider|` + passedOver, Without: []Ref{Ref(ProxyMisconfigured), Ref(RouteMissing), Ref(DNSFailure), Ref(IAMDenied)},
			Says: "The AWS client finds no credentials", Fix: awsRenewFix},
		{Name: "gcp", Phrases: []string{
			"Invalid JWT Signature", "Token has been expired or revoked", "invalid_rapt", "Reauthentication failed", "Request had invalid authentication credentials",
			"Error 401: Invalid Credentials", "problem refreshing your current auth tokens", "ACCESS_TOKEN_EXPIRED",
		}, Without: []Ref{Ref(ClockSkew)}, Says: "Google Cloud does not accept the credentials", Fix: gcpRenewFix},
		{Name: "gcp-grant", Phrases: []string{"invalid_grant"}, Regexp: `oauth2: |google`, Unless: `short-lived token|account not found|disabled|oidc|AADSTS`},
		{Name: "gcp-missing", Phrases: []string{"could not find default credentials", "do not currently have an active account selected"}, Unless: passedOver,
			Says: "The Google client finds no credentials", Fix: gcpRenewFix},
		{Name: "azure-secret", Phrases: []string{"AADSTS7000215", "AADSTS7000222", "AADSTS700016", "AADSTS700027", "AADSTS70002:", "AADSTS50012:", "AADSTS90002:", "Invalid client secret", "credentials in ServicePrincipalProfile were invalid", "InvalidClientSecret", "client secret keys for app"},
			Says: "Azure does not accept the service principal's id or secret",
			Fix:  renew("Make a new secret, and use its value, not its id. This ends the old secrets.", `az ad sp credential reset --id CLIENT_ID`)},
		{Name: "azure-session", Phrases: []string{"ExpiredAuthenticationToken", "InvalidAuthenticationToken", "AADSTS700082", "AADSTS70043", "AADSTS50173", "AADSTS50126", "AADSTS700024", "AADSTS70021", "Please run 'az login' to setup account"},
			Without: []Ref{Ref(ClockSkew)}, Says: "The Azure sign-in has expired, or is not accepted", Fix: renew("Sign in again.", `az login`)},
		{Name: "vsphere", Phrases: []string{"Cannot complete login due to an incorrect user name or password", "vim.fault.InvalidLogin"},
			Says: "vCenter refuses the user name or password",
			Fix:  renew("Try them with GOVC_URL, GOVC_USERNAME and GOVC_PASSWORD set. The name needs its domain, and a backslash or quote in a config file needs escaping.", `govc about`)},
		{Name: "openstack", Phrases: []string{"The request you have made requires authentication", "Authentication failed"},
			Regexp: `requires authentication|(?i:openstack|keystone|gophercloud).*Authentication failed`, Unless: `(?i)\bssh\b`,
			Says: "OpenStack does not accept the credentials", Fix: renew("Check the user, password, domain and project until this gives a token.", `openstack token issue`)},
		{Name: "other-clouds", Phrases: []string{
			"Unable to authenticate you", "unable to authenticate (unauthorized", "401-NotAuthenticated", "required information to complete authentication was not provided",
			"[401] Invalid Token", "Provided API key could not be found", "entered token is invalid", "unable to verify user credentials and/or request signature",
		}},
		statement("The cloud does not accept the provisioner's credentials",
			`(?:invalid|incorrect|expired|wrong) (?:api (?:token|key)|access key|client secret|(?:cloud |provider )credentials|credentials for)|(?:api (?:token|key)|cloud credentials?) (?:is|are|has) (?:invalid|expired|not valid)|pre-create check.*(?:\b401\b|unauthorized|authentication failed)`,
			"API token", "API key", "access key", "client secret", "cloud credential", "provider credentials", "invalid credentials for", "pre-create check").unless(imagePull),
	},
	Fix:  renew("Make a new key or token in the cloud's console, and sign in with it.", `doctl account get  # Hetzner: hcloud server list; Oracle: oci iam region list; Google: gcloud projects list`),
	Live: credentialsInvalidLive,
})

func credentialsInvalidLive(b *scene) Verdict {
	var verdict Verdict
	for i := range b.Clouds {
		cloud := &b.Clouds[i]
		if j := slices.IndexFunc(cloud.Refusals, func(r evidence.Refusal) bool { return r.Kind == evidence.BadCredentials }); j >= 0 {
			verdict.Findings = append(verdict.Findings, Finding{
				Summary: fmt.Sprintf("The credentials given for %s are wrong or have expired: a provisioner that uses them fails, and the cluster could not be examined.",
					cmp.Or(cloud.Account, string(cloud.Provider))),
				Evidence: []Quote{cloudQuote(cloud, cloud.Refusals[j].Service, "%s", cloud.Refusals[j].Message)},
				Fix:      cloudFix(cloud, cloudRemedies.renewCredentials),
			})
		}
	}
	return verdict
}
