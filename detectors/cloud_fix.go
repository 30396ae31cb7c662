package detectors

import "github.com/falterlab/falter/detectors/evidence"

// cloudRemedies words the fixes for one provider. It is all that the detectors know of providers.
type cloudRemedies interface {
	renewCredentials() []Step
	enableService(evidence.Refusal) []Step
	raiseQuota(g cloudGroup, quota evidence.Quota, limit float64) []Step
	findCapacity(g cloudGroup, failed, offered []string) []Step
	restoreIdentity(g cloudGroup, id evidence.Identity) []Step
	grantToNodes(g cloudGroup, id evidence.Identity) []Step
	grantToLauncher(g cloudGroup, denial evidence.LaunchError) []Step
	addAddresses(g cloudGroup, subnet evidence.Subnet, full evidence.AddressRange) []Step
	allowFlow(p cloudPath, deniedBy evidence.CloudRule) []Step
	addRoute(p cloudPath) []Step
	addNAT(p cloudPath) []Step
}

// remedies has an entry for every provider, added from the provider's own file.
var remedies = map[evidence.Provider]cloudRemedies{}

func registerRemedies(p evidence.Provider, r cloudRemedies) bool {
	remedies[p] = r
	return true
}

// cloudFix asks a provider for steps. A bundle from a newer falter may name one that this one lacks.
func cloudFix(cloud *evidence.Cloud, ask func(cloudRemedies) []Step) []Step {
	if r, known := remedies[cloud.Provider]; known {
		return ask(r)
	}
	return nil
}
