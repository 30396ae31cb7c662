package detectors

import (
	"cmp"
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

var apiEnabled = signal(Message{Name: "api-enabled", Phrases: []string{`" finished successfully`, "Registration succeeded"}, Regexp: `Operation "operations/|Registration succeeded`})

// googleService captures the name of an API, which is not that of the console or of a detail's type.
const googleService = `(?:apis/api/|apis/library/|API \[|service[:=] ?)(?P<service>[a-z0-9]+\.googleapis\.com)`

var _ = register(Detector{
	Cause: APIDisabled,
	Page: Page{
		Title:      "A needed cloud API or resource provider is not enabled",
		What:       "Google Cloud projects and Azure subscriptions must opt in to each service. Until then every call to it is refused, whoever makes it.",
		LookAlikes: "Google's answer is a 403 marked `forbidden` or `PERMISSION_DENIED`, yet no role helps. The project that the message names may be that of the credentials, not that of the cluster.",
		Fix:        "Enable the service in the project or subscription that the message names, wait a minute or two, and run again.",
	},
	Explains:  noNewNodes,
	Check:     viaCloud(Inspects, "compute.googleapis.com and container.googleapis.com must be listed.", `gcloud services list --enabled  # Azure: az provider list --output table`),
	ClearedBy: append([]Ref{apiEnabled}, cloudProvisioned...),
	Messages: []Message{
		{Name: "gcp", Phrases: []string{"has not been used in project", "before or it is disabled", "API is not enabled", "] not enabled on project", "should enable service:", "API has not been enabled", "is not enabled for consumer"},
			Regexp: mayHold(`(?:in|on) project \[?(?P<project>[a-z0-9][\w-]+)[\] ]`, googleService, `\?project=(?P<project>[a-z0-9][\w-]+)(?:[ ".]|$)`),
			When:   namesGoogleService,
			Says:   "The API {service|that was called} is not enabled in the project {project|in use}",
			Fix: steps(viaCloud(Manual, "Enable it, wait a minute or two, and run again.",
				`gcloud services enable {service|SERVICE} --project {project|PROJECT}`))},
		{Name: "gcp-code", Phrases: []string{"SERVICE_DISABLED", "accessNotConfigured", "Access Not Configured", "has not been used in project", "before or it is disabled", "Engine API is not enabled", "API is not enabled for"}, Unless: passedOver},
		{Name: "azure-provider", Phrases: []string{"is not registered to use namespace", "MissingSubscriptionRegistration", "SubscriptionNotRegistered", "is not registered with", "are not registered for this subscription", "is not registered for the subscription"},
			Regexp: mayHold(`(?:namespace|with|provider(?:\(s\))?) '?(?P<service>(?i:microsoft)\.\w+)`), Unless: `not registered with (?:[^Mm']|machined)`,
			Says: "The subscription is not registered for {service|a resource provider}",
			Fix:  steps(viaCloud(Manual, "Register it, and run again.", `az provider register --wait --namespace {service|NAMESPACE}`))},
		{Name: "azure-feature", Phrases: []string{"SubscriptionNotRegisteredForFeature", "is not registered for feature", "PreviewFeatureNotRegistered", "feature is not enabled for this subscription", "Preview feature Microsoft."},
			Says: "The subscription is not registered for a feature that the cluster uses",
			Fix:  steps(viaCloud(Manual, "Register the feature, then its provider again with `az provider register`.", `az feature register --namespace NAMESPACE --name FEATURE`))},
		{Name: "aws", Phrases: []string{"needs a subscription for the service", "not subscribed to this service", "SubscriptionRequiredException", "OptInRequired"},
			Says: "The AWS account has not opted in to the service, region or Marketplace image",
			Fix:  steps(viaCloud(Manual, "Enable the region, or accept the terms at the address in the message.", `aws account list-regions --region-opt-status-contains DISABLED`))},
	},
	Fix:  steps(viaCloud(Manual, "Enable the API that the evidence names. A GKE cluster needs at least these.", `gcloud services enable compute.googleapis.com container.googleapis.com`)),
	Live: apiDisabledLive,
})

// namesGoogleService tells Google's message from another program's "API is not enabled".
func namesGoogleService(f Facts) bool { return f["service"] != "" || f["project"] != "" }

func apiDisabledLive(b *scene) Verdict {
	var verdict Verdict
	for i := range b.Clouds {
		cloud := &b.Clouds[i]
		for _, refusal := range cloud.Refusals {
			if refusal.Kind != evidence.ServiceDisabled {
				continue
			}
			refusal.Account = cmp.Or(refusal.Account, cloud.Account)
			verdict.Findings = append(verdict.Findings, Finding{
				Summary:  fmt.Sprintf("The API %s is not enabled in %s.", refusal.Service, refusal.Account),
				Evidence: []Quote{cloudQuote(cloud, refusal.Service, "%s", refusal.Message)},
				Fix:      cloudFix(cloud, func(r cloudRemedies) []Step { return r.enableService(refusal) }),
			})
		}
	}
	return verdict
}
