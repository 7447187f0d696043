package health_test

import (
	"fmt"
	"strings"
	"testing"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/health"
)

const (
	finished = "Progressing=True/NewReplicaSetAvailable "
	rolling  = "Progressing=True/ReplicaSetUpdated "
	paused   = "Progressing=Unknown/DeploymentPaused "
	up, down = "Available=True", "Available=False"
)

func deploymentWith(wanted, existing, updated, available int, list string) string {
	counts := fmt.Sprintf("observedGeneration: 2, replicas: %d, updatedReplicas: %d, readyReplicas: %d, availableReplicas: %[3]d", existing, updated, available)
	return fmt.Sprintf("spec: {replicas: %d, progressDeadlineSeconds: 600, paused: %t}, ", wanted, strings.Contains(list, paused)) + status(counts, list)
}

func statefulSetWith(wanted, updated, ready int, revision string) string {
	return fmt.Sprintf(`spec: {replicas: %d}, status: {observedGeneration: 2, replicas: %[1]d, currentReplicas: %[1]d, updatedReplicas: %d,
		readyReplicas: %d, currentRevision: a, updateRevision: %s}`, wanted, updated, ready, revision)
}

func daemonSetWith(wanted, updated, available int) string {
	return fmt.Sprintf(`status: {observedGeneration: 2, desiredNumberScheduled: %d, currentNumberScheduled: %[1]d, updatedNumberScheduled: %d,
		numberReady: %d, numberAvailable: %[3]d}`, wanted, updated, available)
}

func replicaSetWith(wanted, available int) string {
	return fmt.Sprintf(`spec: {replicas: %d}, status: {observedGeneration: 2, replicas: %[1]d, fullyLabeledReplicas: %[1]d,
		readyReplicas: %d, availableReplicas: %[2]d}`, wanted, available)
}

func TestLostPodsAreToldFromStartingOnes(t *testing.T) {
	const created, statefulSet, daemonSet = "spec: {replicas: 3}", "apps/v1 StatefulSet", "apps/v1 DaemonSet"
	whole := deploymentWith(3, 3, 3, 3, finished+up)
	for name, tc := range map[string]struct {
		kind   string
		states []string
		want   string
	}{
		"a Deployment starts, loses its Pods and recovers": {deployment, []string{
			created, deploymentWith(3, 3, 3, 0, rolling+down), whole, deploymentWith(3, 3, 3, 1, finished+down), deploymentWith(3, 3, 3, 0, finished+down), whole,
		}, "Progressing Progressing Healthy Degraded Degraded Healthy"},
		"a Deployment is found down":              {deployment, []string{deploymentWith(3, 3, 3, 0, finished+down)}, "Degraded"},
		"a Deployment is found starting":          {deployment, []string{deploymentWith(3, 3, 3, 0, rolling+down)}, "Progressing"},
		"a Deployment rolls out and fails unseen": {deployment, []string{created, deploymentWith(3, 3, 3, 0, finished+down)}, "Progressing Degraded"},
		"a Deployment is scaled up from zero": {deployment, []string{
			whole, deploymentWith(0, 0, 0, 0, finished+up), deploymentWith(3, 3, 3, 0, finished+down), deploymentWith(3, 3, 3, 1, finished+down), whole,
		}, "Healthy Healthy Progressing Progressing Healthy"},
		"a Deployment is scaled while down": {deployment, []string{
			deploymentWith(3, 3, 3, 0, finished+down), "metadata: {generation: 3}, " + deploymentWith(5, 3, 3, 0, finished+down), deploymentWith(5, 5, 5, 0, finished+down),
		}, "Degraded Progressing Degraded"},
		"a Deployment is recreated from an earlier ReplicaSet": {deployment, []string{
			whole, deploymentWith(3, 3, 0, 3, finished+up), deploymentWith(3, 0, 0, 0, finished+down), deploymentWith(3, 3, 3, 0, finished+down),
		}, "Healthy Progressing Progressing Progressing"},
		"a Deployment loses what its strategy allows": {deployment, []string{whole, deploymentWith(3, 3, 3, 2, finished+up)}, "Healthy Progressing"},
		"a Deployment's strategy allows all":          {deployment, []string{whole, deploymentWith(3, 3, 3, 0, finished+up)}, "Healthy Degraded"},
		"a paused Deployment loses its Pods":          {deployment, []string{whole, deploymentWith(3, 3, 3, 0, paused+down)}, "Healthy Degraded"},
		"a StatefulSet starts, grows and loses a Pod": {statefulSet, []string{
			created, statefulSetWith(3, 3, 0, "a"), statefulSetWith(3, 3, 3, "a"), statefulSetWith(4, 4, 3, "a"), statefulSetWith(4, 4, 2, "a"),
		}, "Progressing Progressing Healthy Progressing Degraded"},
		"a StatefulSet is updated": {statefulSet, []string{
			statefulSetWith(3, 3, 3, "a"), statefulSetWith(3, 0, 3, "b"), statefulSetWith(3, 1, 2, "b"), statefulSetWith(3, 2, 3, "b"), statefulSetWith(3, 3, 2, "b"),
		}, "Healthy Progressing Progressing Progressing Progressing"},
		"a StatefulSet is found down": {statefulSet, []string{statefulSetWith(3, 3, 0, "a")}, "Degraded"},
		"a DaemonSet gets a node, is updated and loses its Pods": {daemonSet, []string{
			daemonSetWith(2, 2, 2), daemonSetWith(3, 3, 2), daemonSetWith(3, 1, 1), daemonSetWith(3, 3, 2), daemonSetWith(3, 3, 3), daemonSetWith(3, 3, 0),
		}, "Healthy Progressing Progressing Progressing Healthy Degraded"},
		"a DaemonSet loses a node": {daemonSet, []string{daemonSetWith(3, 3, 3), daemonSetWith(2, 2, 2)}, "Healthy Healthy"},
		"a ReplicaSet starts and loses a Pod": {"apps/v1 ReplicaSet", []string{
			created, replicaSetWith(3, 0), replicaSetWith(3, 3), replicaSetWith(3, 2),
		}, "Progressing Progressing Healthy Degraded"},
	} {
		t.Run(name, func(t *testing.T) {
			var last health.Verdict
			var got []string
			for _, state := range tc.states {
				last = (*health.Rule)(nil).JudgeAfter(last, object(t, tc.kind, state), true)
				got = append(got, string(last.Health))
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %v, want %s", got, tc.want)
			}
		})
	}
}

func TestAPausedDeploymentSaysSo(t *testing.T) {
	for fields, want := range map[string]v1alpha1.Health{
		deploymentWith(3, 3, 3, 3, paused+up):   v1alpha1.Healthy,
		deploymentWith(3, 3, 0, 3, paused+up):   v1alpha1.Progressing,
		deploymentWith(3, 4, 3, 4, paused+up):   v1alpha1.Progressing,
		deploymentWith(3, 0, 0, 0, paused+down): v1alpha1.Progressing,
	} {
		got := (*health.Rule)(nil).JudgeAfter(health.Verdict{}, object(t, deployment, fields), true)
		if got.Health != want || !strings.Contains(got.Message, "paused") {
			t.Errorf("got %+v, want %s for %s", got, want, fields)
		}
	}
}

func TestOnlyAnUntouchedClaimMayWaitForAConsumer(t *testing.T) {
	const claim, pending = "v1 PersistentVolumeClaim", `spec: {storageClassName: local}, status: {phase: Pending}`
	for fields, want := range map[string]string{
		pending: "local",
		`metadata: {annotations: {volume.beta.kubernetes.io/storage-class: old}}, ` + pending: "old",
		`metadata: {annotations: {volume.kubernetes.io/selected-node: a}}, ` + pending:        "",
		`metadata: {annotations: {volume.kubernetes.io/storage-provisioner: a}}, ` + pending:  "",
		deleted + pending: "",
		`spec: {storageClassName: local, volumeName: a}, status: {phase: Pending}`: "",
		`spec: {storageClassName: local}, status: {phase: Bound}`:                  "",
	} {
		if got := (*health.Rule)(nil).Judge(object(t, claim, fields), true); got.Class != want {
			t.Errorf("got %+v, want class %q for %s", got, want, fields)
		}
	}
	if got := judge(t, `object.status.phase == "Bound"`, "", object(t, claim, pending)); got.Class != "" {
		t.Errorf("got %+v, though health.current decides", got)
	}
}
