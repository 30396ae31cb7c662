package detectors

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An autoscaler gives a reason for each node group that it passes over. A cause is settled only
// when every group has a reason of the same kind: with mixed reasons, nothing shows which group
// the pod was meant for.

// podNamed takes the pod's name from an event as a log or kubectl prints it.
const podNamed = `(?:Kind:"Pod", Namespace:"[^"]*", Name:"|\bpod/|\bpod="[\w-]+/)(?P<pod>[a-z0-9][\w.-]*)`

var (
	notTriggered = []string{"didn't trigger scale-up", "didn't trigger scale up", "didnt trigger scale-up"}
	// notTriggeredReasons captures the counted list of a NotTriggerScaleUp event, and notes
	// whether it is too long for a field.
	notTriggeredReasons = mayHold(podNamed) + `.*?trigger scale.up(?: \([^)]*\))?: (?P<reasons>\d+ [^"\x60]{0,480})(?P<cut>[^"\x60])?`
	// groupRejected is cluster-autoscaler's line for one pod and one group.
	groupRejected = []string{"can't be scheduled on", "Scale-up predicate failed"}

	reasonCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|, )\d+ `) })
)

// A reasonKind tells whether one reason of the list is of its kind.
type reasonKind func(reason string) bool

func startsWith(prefixes ...string) reasonKind {
	return func(reason string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(reason, prefix) })
	}
}

func reasonsOf(f Facts) []string { return reasonCount().Split(f["reasons"], -1)[1:] }

func (is reasonKind) some(f Facts) bool {
	return f["reasons"] != "" && slices.ContainsFunc(reasonsOf(f), is)
}

func (is reasonKind) all(f Facts) bool {
	return is.some(f) && f["cut"] == "" && !slices.ContainsFunc(reasonsOf(f), func(reason string) bool { return !is(reason) })
}

// event is the NotTriggerScaleUp event whose reasons are all of this kind.
func (is reasonKind) event(says string) Message {
	return Message{Name: "event", Phrases: notTriggered, Regexp: notTriggeredReasons, When: is.all, Says: says,
		Without: cloudRefusals, ClearedBy: []Ref{scaleUpStarted}}
}

// amongOthers is the event that has reasons of this kind and of another.
func (is reasonKind) amongOthers() Message {
	return Message{Name: "among-others", Phrases: notTriggered, Regexp: notTriggeredReasons, Hint: true,
		When: func(f Facts) bool { return is.some(f) && !is.all(f) }}
}

// cloudRefusals explain a Pending pod better than the autoscaler's reasons do: machines that were
// asked for and never came count towards a group's maximum, and take their types off the offer.
var cloudRefusals = []Ref{Ref(QuotaExceeded), Ref(CapacityUnavailable), Ref(SubnetExhausted), Ref(IAMDenied), Ref(IAMDisabled)}

// otherReasons lists what shows that some group was passed over for another reason than own.
func otherReasons(own Cause, more ...Ref) []Ref {
	refs := slices.Concat(cloudRefusals, more, []Ref{groupUnusable})
	for _, cause := range []Cause{PodTooLarge, NodeGroupAtMax, PlacementMismatch} {
		refs = append(refs, Ref(cause+"/among-others"))
		if cause != own {
			refs = append(refs, Ref(cause))
		}
	}
	return refs
}

var (
	podScheduled = signal(Message{Name: "pod-scheduled", Phrases: []string{"Successfully assigned", "Successfully bound pod to node"},
		Regexp: mayHold(`(?:assigned (?:[\w-]+/)?|pod="[\w-]+/)(?P<pod>[a-z0-9][\w.-]*)`)})
	scaleUpStarted = signal(Message{Name: "scale-up-started", Phrases: []string{"pod triggered scale-up", "Pod should schedule on"}, Regexp: mayHold(podNamed)})
	groupChosen    = signal(Message{Name: "group-chosen", Phrases: []string{
		"Best option to resize", "Final scale-up plan", "Scale-up: setting group", "can be scheduled on upcoming node", "to fit pod(s)", "will fit pod(s)",
	}})
	groupUnusable = signal(Message{Name: "group-unusable", Phrases: []string{"is not ready for scaleup", "in backoff after failed scale-up", "not ready for scale-up"}})
	// noTypeFits is Karpenter's verdict where size, requirements and offerings are not told apart.
	noTypeFits = signal(Message{Name: "no-type-fits", Phrases: []string{"no instance type "}, Regexp: `no instance type (?:satisfied|met|has|had|which)`})
	noPodFits  = signal(Message{Name: "no-pod-fits", Phrases: []string{"No pod can fit to"}})
)

// noGroupLeft lists the signs that cluster-autoscaler tried every group and chose none.
var noGroupLeft = []Ref{Ref(PodUnschedulable + "/no-options"), Ref(PodUnschedulable + "/not-triggered")}

// disruption marks Karpenter's trials of removing a node, which use the words of a real failure.
const disruption = `Unconsolidatable|DisruptionBlocked|(?i:not all pods would schedule)`

const podEvents = `kubectl describe pod -n NAMESPACE {pod|POD}`
