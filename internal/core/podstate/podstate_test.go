package podstate_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"syncset.dev/syncset/internal/core/podstate"
)

var created = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func object(fields string) (obj unstructured.Unstructured) {
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &obj.Object); err != nil {
		panic(err)
	}
	return obj
}

func pod(metadata, status string) unstructured.Unstructured {
	return object(`apiVersion: v1, kind: Pod, metadata: {creationTimestamp: "2026-01-01T00:00:00Z", ` + metadata + `}, status: {` + status + `}`)
}

const unready = `conditions: [{type: Ready, status: "False"}]`

func waiting(reason string) string {
	return unready + `, containerStatuses: [{name: app, state: {waiting: {reason: ` + reason + `, message: words}}}]`
}

func worst(last podstate.Finding, age time.Duration, statuses ...string) podstate.Finding {
	var objects []unstructured.Unstructured
	for i, status := range statuses {
		objects = append(objects, pod(fmt.Sprint("name: p", i), status))
	}
	return podstate.Worst(podstate.Decode(objects...), last, created.Add(age))
}

func TestWorst(t *testing.T) {
	const unschedulable = `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]`
	for want, statuses := range map[string][]string{
		"Pod p1: ImagePullBackOff: container app: words":           {unschedulable, waiting("ImagePullBackOff"), waiting("ImagePullBackOff")},
		"Pod p0: CreateContainerConfigError: container app: words": {waiting("CreateContainerConfigError")},
		"Pod p0: RunContainerError: container app":                 {waiting("RunContainerError")},
		"Pod p1: Unschedulable: no room":                           {waiting("ContainerCreating"), unschedulable},
		"Pod p0: ContainerCreating: container app":                 {waiting("ContainerCreating")},
		"Pod p0: NotReady":                                         {unready},
		"Pod p0: Evicted":                                          {`phase: Failed, reason: Evicted`},
		"Pod p0: Error: container app exited with 2":               {`containerStatuses: [{name: app, state: {terminated: {exitCode: 2, message: output}}}]`},
		"Pod p0: CrashLoopBackOff: container init exited with 137 (OOMKilled)": {waiting("PodInitializing") +
			`, initContainerStatuses: [{name: init, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]`},
	} {
		g := NewWithT(t)
		got := worst(podstate.Finding{}, time.Hour, statuses...)
		g.Expect(got.String()).To(Equal(want))
		g.Expect(podstate.Recall(got.Stored())).To(Equal(got))
	}
}

func TestAPodThatIsStartingOrDoneIsNoFinding(t *testing.T) {
	NewWithT(t).Expect(worst(podstate.Finding{}, time.Second, waiting("ContainerCreating"), unready, `phase: Running`, `phase: Succeeded, `+unready)).To(BeZero())
}

func TestAFindingOutlastsTheTurnsOfABackOff(t *testing.T) {
	g := NewWithT(t)
	pulling, crashing := podstate.Finding{Pod: "p1", Reason: "ImagePullBackOff"}, podstate.Finding{Pod: "p1", Reason: "CrashLoopBackOff"}
	g.Expect(worst(pulling, 0, waiting("ImagePullBackOff"), waiting("ErrImagePull"))).To(Equal(pulling))
	g.Expect(worst(crashing, 0, waiting("CrashLoopBackOff"), unready)).To(Equal(crashing))
	g.Expect(worst(crashing, 0, ``, `containerStatuses: [{name: app, state: {terminated: {exitCode: 1}}}]`)).To(Equal(crashing))
	g.Expect(worst(pulling, 0, ``, waiting("CrashLoopBackOff")).Reason).To(Equal("CrashLoopBackOff"))
	g.Expect(worst(crashing, 0, ``, `phase: Running`)).To(BeZero())
}

func TestAWorkloadHasOnlyThePodsThatItControls(t *testing.T) {
	owned := func(name, owner string) unstructured.Unstructured {
		return pod(`name: `+name+`, labels: {pod-template-hash: abc}, ownerReferences: [{controller: true, `+owner+`}]`, ``)
	}
	listed := []unstructured.Unstructured{
		owned("Deployment", `kind: ReplicaSet, name: web-abc`), owned("StatefulSet", `uid: u1`), owned("neighbour", `kind: ReplicaSet, name: web-2-abc`), pod(`name: bare`, ``),
	}
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		g := NewWithT(t)
		w := podstate.WorkloadOf(new(object(`apiVersion: apps/v1, kind: ` + kind + `, metadata: {name: web, uid: u1}, spec: {selector: {matchLabels: {app: web}}}`)))
		g.Expect(w.Selector).To(Equal("app=web"))
		g.Expect(w.Own(listed)).To(ConsistOf(HaveField("Name", kind)))
	}
}
