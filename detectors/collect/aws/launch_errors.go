package aws

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/falterlab/falter/detectors/evidence"
)

// wording matches both codes and sentences: Auto Scaling gives the code only for some launches.
var wording = sync.OnceValue(func() (w struct{ vCPUs, spotVCPUs, quota, capacity, addresses, denial, zone, offer, subnet *regexp.Regexp }) {
	const zone = `[a-z]{2,}(?:-[a-z]+)+-\d+(?:-[a-z]+-\d+)?[a-z]`
	w.vCPUs = regexp.MustCompile(`VcpuLimitExceeded|your current vCPU limit`)
	w.spotVCPUs = regexp.MustCompile(`MaxSpotInstanceCountExceeded|Max spot instance count exceeded`)
	w.quota = regexp.MustCompile(`(?:Instance|Volume|NetworkInterface)LimitExceeded|your current instance limit|quota for maximum Fleet Requests`)
	w.capacity = regexp.MustCompile(`Insufficient(?:Instance|Host)?Capacity|UnfulfillableCapacity|SpotMaxPriceTooLow|do not have sufficient \S+ capacity|` +
		`no Spot capacity|Unable to fulfill capacity|Spot request price of|not supported in your requested Availability Zone`)
	w.addresses = regexp.MustCompile(`InsufficientFreeAddresses|enough free addresses`)
	w.denial = regexp.MustCompile(`(arn:\S+) is not authorized to perform: (\S+) on resource: (\S+)`)
	w.zone = regexp.MustCompile(`(?:\(|"Availability Zone": ?")(` + zone + `)`)
	w.offer = regexp.MustCompile(`choosing (` + zone + `(?:, ?` + zone + `)*)`)
	w.subnet = regexp.MustCompile(`(subnet-[0-9a-f]+)`)
	return w
})

const (
	// recent is as far back as a dated error can still explain a missing machine.
	recent = time.Hour
	// The log holds six weeks, newest first. Of what is not recent, a little shows that a failure has passed.
	fewestActivities, mostActivities = 100, 1000
)

// datedErrors keeps the last failure of each sort: a group that cannot grow retries for ever.
func (r *reader) datedErrors(ctx context.Context, p *pool) []evidence.LaunchError {
	var latest []evidence.LaunchError
	pages := autoscaling.NewDescribeScalingActivitiesPaginator(r.scaling, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: aws.String(p.scalingName())})
	for read, reached := 0, time.Now(); pages.HasMorePages() && read < mostActivities && (read < fewestActivities || time.Since(reached) < recent); {
		page, err := pages.NextPage(ctx)
		if !r.ok("autoscaling:DescribeScalingActivities", err) {
			break
		}
		for _, activity := range page.Activities {
			read, reached = read+1, aws.ToTime(activity.StartTime)
			if !failedLaunch(activity) {
				continue
			}
			e := p.launchError(aws.ToString(activity.StatusMessage), aws.ToString(activity.Details))
			e.Time = reached.UTC()
			if !slices.ContainsFunc(latest, func(o evidence.LaunchError) bool {
				return o.Kind == e.Kind && o.Zone == e.Zone && o.Quota == e.Quota && o.Resource == e.Resource
			}) {
				latest = append(latest, e)
			}
		}
	}
	return latest
}

func failedLaunch(a scalingtypes.Activity) bool {
	ended := a.StatusCode == scalingtypes.ScalingActivityStatusCodeFailed || a.StatusCode == scalingtypes.ScalingActivityStatusCodeCancelled
	return ended && strings.HasPrefix(aws.ToString(a.Description), "Launching")
}

// statedErrors gives what EKS and Auto Scaling say of the group without a date. EKS is slower
// to notice a change than the activity log, so it is heard only when that has nothing recent.
func (p *pool) statedErrors(now time.Time) []evidence.LaunchError {
	var all []evidence.LaunchError
	logged := slices.ContainsFunc(p.LaunchErrors, func(e evidence.LaunchError) bool { return now.Sub(e.Time) < recent })
	for _, issue := range p.issues() {
		switch issue.Code {
		case ekstypes.NodegroupIssueCodeAsgInstanceLaunchFailures, ekstypes.NodegroupIssueCodeInstanceLimitExceeded, ekstypes.NodegroupIssueCodeInsufficientFreeAddresses:
			if !logged {
				all = append(all, p.launchError(quoteIssue(issue), strings.Join(issue.ResourceIds, " ")))
			}
		}
	}
	if p.scaling != nil {
		for _, process := range p.scaling.SuspendedProcesses {
			if aws.ToString(process.ProcessName) == "Launch" {
				all = append(all, evidence.LaunchError{Kind: evidence.OtherError, Message: "Launch is suspended: " + aws.ToString(process.SuspensionReason)})
			}
		}
	}
	return all
}

// launchError translates a message. details may name the zone and the subnet where it does not.
func (p *pool) launchError(message, details string) evidence.LaunchError {
	w := wording()
	e := evidence.LaunchError{Kind: evidence.OtherError, Message: message}
	switch {
	case w.vCPUs.MatchString(message):
		e.Kind, e.Quota = evidence.OverQuota, p.quotaClass().onDemand
	case w.spotVCPUs.MatchString(message):
		e.Kind, e.Quota = evidence.OverQuota, p.quotaClass().spot
	case w.quota.MatchString(message):
		e.Kind = evidence.OverQuota
	case w.capacity.MatchString(message):
		e.Kind, e.Zone = evidence.NoCapacity, cmp.Or(firstGroup(w.zone, message), firstGroup(w.zone, details))
		e.OtherZones = strings.Fields(strings.ReplaceAll(firstGroup(w.offer, message), ",", " "))
	case w.addresses.MatchString(message):
		e.Kind, e.Resource = evidence.NoAddresses, firstGroup(w.subnet, message+details)
	case w.denial.MatchString(message):
		parts := w.denial.FindStringSubmatch(message)
		e.Kind, e.Identity, e.Permission, e.Resource = evidence.NotPermitted, parts[1], parts[2], strings.TrimSuffix(parts[3], ".")
	}
	return e
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
