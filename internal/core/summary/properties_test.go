package summary_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
)

var healths = []v1alpha1.Health{"Healthy", "Healthy", "Healthy", "Progressing", "Degraded", "Failed", "Conflict", "Held", "Unreachable"}

// workloads draws the views of a workload, each with the counts of all workload kinds.
func workloads(t *rapid.T, least int) []summary.View {
	views := make([]summary.View, rapid.IntRange(least, 3).Draw(t, "targets"))
	for i := range views {
		v := summary.View{Target: fmt.Sprint("t", i), Health: rapid.SampledFrom(healths).Draw(t, "health"), Current: rapid.IntRange(0, 4).Draw(t, "lag") < 4}
		want := rapid.IntRange(0, 4).Draw(t, "replicas")
		updated, ready, revision, available := want, want, v.Target, "True"
		if v.Health != v1alpha1.Healthy {
			updated, ready = rapid.IntRange(0, want).Draw(t, "updated"), rapid.IntRange(0, want).Draw(t, "ready")
			revision = rapid.SampledFrom([]string{revision, "old"}).Draw(t, "revision")
			available = rapid.SampledFrom([]string{"True", "False"}).Draw(t, "available")
		}
		if v.Health == v1alpha1.Healthy || rapid.Bool().Draw(t, "reported") {
			v.Status = parse(fmt.Sprintf(`observedGeneration: 3, replicas: %[1]d, desiredNumberScheduled: %[1]d,
				updatedReplicas: %[2]d, updatedNumberScheduled: %[2]d, readyReplicas: %[3]d, availableReplicas: %[3]d, numberAvailable: %[3]d,
				currentRevision: %[4]s, updateRevision: %[5]s, conditions: [{type: Available, status: %[6]q, observedGeneration: 3}]`,
				want, updated, ready, revision, v.Target, available))
		}
		views[i] = v
	}
	return views
}

func TestKubectlFinishesExactlyWhenEveryTargetIsHealthy(t *testing.T) {
	for _, kind := range []string{deployment, "apps/v1 StatefulSet", "apps/v1 DaemonSet"} {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			replicas := rapid.SampledFrom([]string{"", "replicas: 0,", "replicas: 1,", "replicas: 3,"}).Draw(t, "replicas")
			strategy := rapid.SampledFrom([]string{"", "rollingUpdate: {}", "rollingUpdate: {partition: 0}"}).Draw(t, "strategy")
			on := source
			if rapid.Bool().Draw(t, "onCluster") {
				on = onCluster
			}
			src := on(kind, "spec: {"+replicas+" updateStrategy: {type: RollingUpdate, "+strategy+"}}")
			kubectl, err := polymorphichelpers.StatusViewerFor(src.GroupVersionKind().GroupKind())
			if err != nil {
				t.Fatal(err)
			}
			for range 4 {
				views := workloads(t, 1)
				src.Object["status"] = statusOf(src, views...)
				health, _ := summary.Overall(views)
				if message, done, err := kubectl.Status(src, 0); err != nil || done != (health == v1alpha1.Healthy) {
					t.Fatalf("%s, but kubectl says %q, %v to %v", health, message, err, src.Object["status"])
				}
			}
		}))
	}
}

func TestKubectlGivesUpWhenOneTargetHas(t *testing.T) {
	src := source(deployment, "")
	src.Object["status"] = statusOf(src,
		view("eu", "Healthy", `conditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`),
		view("us", "Failed", `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`))
	if message, _, err := new(polymorphichelpers.DeploymentStatusViewer).Status(src, 0); err == nil {
		t.Errorf("kubectl says %q", message)
	}
}

func TestAStatusSettlesAtOnceAndChangesNoInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := summary.Input{
			Source:         source(rapid.SampledFrom([]string{deployment, widget}).Draw(t, "kind"), `spec: {replicas: 2}`),
			ConditionsOnly: rapid.Bool().Draw(t, "conditionsOnly"),
		}
		for range 4 {
			in.Previous, in.Views = in.Views, workloads(t, 0)
			in.Source.SetGeneration(in.Source.GetGeneration() + rapid.Int64Range(0, 1).Draw(t, "edits"))
			before, _ := json.Marshal(in)
			first := summary.Status(in)
			if after, _ := json.Marshal(in); string(before) != string(after) {
				t.Fatalf("the input went from %s to %s", before, after)
			}
			if first != nil {
				in.Source.Object["status"] = runtime.DeepCopyJSON(first)
			}
			in.Previous, in.Now = in.Views, in.Now.Add(time.Hour)
			slices.Reverse(in.Views)
			if second := summary.Status(in); !reflect.DeepEqual(first, second) {
				t.Fatalf("got %v, and then %v", first, second)
			}
		}
	})
}

func TestCapLeavesOutTheLargestFieldsAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		status := map[string]any{}
		for name, value := range rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "status") {
			status[name] = value
		}
		limit := rapid.IntRange(2, 200).Draw(t, "limit")
		data, truncated := summary.Cap(status, limit)
		var kept map[string]any
		if err := json.Unmarshal(data, &kept); err != nil || len(data) > limit || truncated != (len(kept) < len(status)) {
			t.Fatalf("got %s, %t, %v", data, truncated, err)
		}
		size := func(m map[string]any) int { data, _ := json.Marshal(m); return len(data) }
		for name, value := range status {
			if _, ok := kept[name]; ok {
				continue
			}
			for other := range kept {
				if size(map[string]any{other: kept[other]}) > size(map[string]any{name: value}) {
					t.Fatalf("%q was left out before %q", name, other)
				}
			}
			kept[name] = value
			if size(kept) <= limit {
				t.Fatalf("%q would have fit", name)
			}
			delete(kept, name)
		}
	})
}
