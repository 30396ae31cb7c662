package gcp

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/api/compute/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

var wording = sync.OnceValue(func() (w struct{ code, quota, zone, offer, subnet, denial, actor *regexp.Regexp }) {
	w.code = regexp.MustCompile(`\[([A-Z_]{6,})\]`)
	w.quota = regexp.MustCompile(`Quota '(\w+)' exceeded`)
	w.zone = regexp.MustCompile(`zones/([a-z0-9-]+)`)
	w.offer = regexp.MustCompile(`Consider trying your request in the ([a-z0-9, -]+?) zone`)
	w.subnet = regexp.MustCompile(`IP space of '([^']+)'`)
	w.denial = regexp.MustCompile(`Required '([\w.]+)' permission for '([^']+)'`)
	w.actor = regexp.MustCompile(`when acting as '([^']+)'`)
	return w
})

// datedErrors keeps the last failure of each sort: a group that cannot grow retries for ever.
func datedErrors(zone string, failures []*compute.InstanceManagedByIgmError) []evidence.LaunchError {
	var latest []evidence.LaunchError
	for _, f := range failures {
		if f.Error == nil || f.InstanceActionDetails != nil && !strings.Contains(f.InstanceActionDetails.Action, "CREATING") {
			continue
		}
		e := launchError(f.Error.Code, "["+f.Error.Code+"]: "+f.Error.Message)
		e.Time, e.Zone = timestamp(f.Timestamp), zone
		switch i := slices.IndexFunc(latest, func(o evidence.LaunchError) bool {
			return o.Kind == e.Kind && o.Quota == e.Quota && o.Permission == e.Permission
		}); {
		case i < 0:
			latest = append(latest, e)
		case e.Time.After(latest[i].Time):
			latest[i] = e
		}
	}
	return latest
}

// statedErrors finds Compute Engine's errors in what GKE says of a pool, which has no date.
func statedErrors(statements []string) []evidence.LaunchError {
	var all []evidence.LaunchError
	for _, text := range statements {
		if code := submatch(wording().code, text, 1); code != "" {
			all = append(all, launchError(code, text))
		}
	}
	return all
}

func launchError(code, message string) evidence.LaunchError {
	w := wording()
	e := evidence.LaunchError{Kind: evidence.OtherError, Message: message}
	switch {
	case strings.HasSuffix(code, "QUOTA_EXCEEDED"):
		e.Kind, e.Quota = evidence.OverQuota, submatch(w.quota, message, 1)
	case strings.Contains(code, "RESOURCE_POOL_EXHAUSTED") || code == "GCE_STOCKOUT":
		e.Kind, e.Zone = evidence.NoCapacity, submatch(w.zone, message, 1)
		e.OtherZones = strings.Fields(strings.ReplaceAll(submatch(w.offer, message, 1), ",", " "))
	case strings.Contains(code, "IP_SPACE_EXHAUSTED"):
		e.Kind, e.Resource = evidence.NoAddresses, relative(submatch(w.subnet, message, 1))
	case w.denial.MatchString(message):
		e.Kind, e.Identity = evidence.NotPermitted, submatch(w.actor, message, 1)
		e.Permission, e.Resource = submatch(w.denial, message, 1), submatch(w.denial, message, 2)
	}
	return e
}

func submatch(pattern *regexp.Regexp, text string, group int) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[group]
	}
	return ""
}
