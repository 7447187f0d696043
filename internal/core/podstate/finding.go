package podstate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
)

// Finding is what is wrong with one Pod. The zero Finding is that nothing is.
type Finding struct {
	Pod string
	// Reason is one word, such as ImagePullBackOff.
	Reason string
	// Detail may name the cluster's nodes and registries.
	Detail string
}

func (f Finding) String() string {
	if f.Detail == "" {
		return fmt.Sprintf("Pod %s: %s", f.Pod, f.Reason)
	}
	return fmt.Sprintf("Pod %s: %s: %s", f.Pod, f.Reason, f.Detail)
}

// Recall returns the finding that a view has stored, which may be nil.
func Recall(stored *v1alpha1.PodFinding) Finding {
	if stored == nil {
		return Finding{}
	}
	return Finding{Pod: stored.Name, Reason: stored.Reason, Detail: stored.Detail}
}

// Stored returns the finding as a view has it, or nil if nothing is wrong.
func (f Finding) Stored() *v1alpha1.PodFinding {
	if f.Reason == "" {
		return nil
	}
	return &v1alpha1.PodFinding{Name: f.Pod, Reason: f.Reason, Detail: f.Detail}
}

const (
	crashLoop    = "CrashLoopBackOff"
	pullBackOff  = "ImagePullBackOff"
	pullError    = "ErrImagePull"
	invalidImage = "InvalidImageName"
	configError  = "CreateContainerConfigError"
	creating     = "ContainerCreating"
	initializing = "PodInitializing"
	notReady     = "NotReady"
	unnamed      = "Error"

	// patience is how long a Pod may take to start before that is worth a word.
	patience  = time.Minute
	maxDetail = 300
)

var (
	// starting are the reasons that every Pod passes through.
	starting = []string{notReady, initializing, creating, corev1.PodReasonSchedulingGated}
	// mildestFirst ranks the reasons. Any other ranks as unnamed does.
	mildestFirst = slices.Concat(starting, []string{corev1.PodReasonUnschedulable, unnamed, pullError, pullBackOff, invalidImage, configError, crashLoop})
	// quotable are the reasons whose messages have only names. Others may hold a container's output or environment.
	quotable = []string{pullError, pullBackOff, invalidImage, configError}
	oneWord  = regexp.MustCompile(`^\w{1,64}$`)
)

// CannotStart reports whether the Pod lacks an image or a node.
func (f Finding) CannotStart() bool {
	return slices.Contains([]string{pullError, pullBackOff, invalidImage, corev1.PodReasonUnschedulable}, f.Reason)
}

func (f Finding) rank() int {
	if f.Reason == "" {
		return -1
	}
	if i := slices.Index(mildestFirst, f.Reason); i >= 0 {
		return i
	}
	return slices.Index(mildestFirst, unnamed)
}

func byRank(a, b Finding) int { return cmp.Compare(a.rank(), b.rank()) }

// Worst returns the gravest finding. It stays with the last one for as long as that holds, so that a
// message does not change with every attempt of the kubelet.
func Worst(pods []corev1.Pod, last Finding, now time.Time) Finding {
	all := []Finding{{}}
	for i := range pods {
		switch f := examine(&pods[i]); {
		case f.Pod == last.Pod && last.goesOnAs(f):
			all = append(all, last)
		case !slices.Contains(starting, f.Reason) || now.Sub(pods[i].CreationTimestamp.Time) >= patience:
			all = append(all, f)
		}
	}
	named := func(f Finding) int {
		if f.Pod == last.Pod {
			return 1
		}
		return 0
	}
	return slices.MaxFunc(all, func(a, b Finding) int {
		return cmp.Or(byRank(a, b), cmp.Compare(named(a), named(b)), cmp.Compare(b.Pod, a.Pod))
	})
}

// goesOnAs reports whether next is only another turn of the same back-off.
func (f Finding) goesOnAs(next Finding) bool {
	switch f.Reason {
	case pullBackOff:
		return next.Reason == pullBackOff || next.Reason == pullError
	case crashLoop:
		return next.Reason == notReady || next.rank() == slices.Index(mildestFirst, unnamed)
	}
	return false
}

func examine(pod *corev1.Pod) Finding {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded {
		return Finding{}
	}
	var all []Finding
	add := func(reason, detail string) {
		if !oneWord.MatchString(reason) {
			reason = unnamed
		}
		all = append(all, Finding{Pod: pod.Name, Reason: reason, Detail: text.Clip(detail, maxDetail)})
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		add(pod.Status.Reason, "")
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended, before := c.State.Waiting, c.State.Terminated, c.LastTerminationState.Terminated; {
		case waiting != nil && waiting.Reason == crashLoop && before != nil:
			add(crashLoop, fmt.Sprintf("container %s exited with %d (%s)", c.Name, before.ExitCode, cmp.Or(before.Reason, unnamed)))
		case waiting != nil && slices.Contains(quotable, waiting.Reason) && waiting.Message != "":
			add(waiting.Reason, fmt.Sprintf("container %s: %s", c.Name, waiting.Message))
		case waiting != nil:
			add(cmp.Or(waiting.Reason, creating), "container "+c.Name)
		case ended != nil && ended.ExitCode != 0:
			add(ended.Reason, fmt.Sprintf("container %s exited with %d", c.Name, ended.ExitCode))
		}
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionFalse:
		case c.Type == corev1.PodScheduled:
			add(c.Reason, c.Message)
		case c.Type == corev1.PodReady:
			add(notReady, "")
		}
	}
	if len(all) == 0 {
		return Finding{}
	}
	return slices.MaxFunc(all, byRank)
}
