package health_test

import (
	"fmt"
	"strings"
	"testing"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/health"
)

// conditions writes a list from items of the form Type=Status/Reason@generation, of which the last two are optional.
func conditions(items ...string) string {
	for i, item := range items {
		name, rest, _ := strings.Cut(item, "=")
		rest, generation, stated := strings.Cut(rest, "@")
		status, reason, _ := strings.Cut(rest, "/")
		if !stated {
			generation = "null"
		}
		items[i] = fmt.Sprintf(`{type: %q, status: %q, reason: %q, observedGeneration: %s}`, name, status, reason, generation)
	}
	return "conditions: [" + strings.Join(items, ", ") + "]"
}

// status writes a status with further fields, and conditions that are separated by spaces.
func status(fields, list string) string {
	if fields != "" {
		fields += ", "
	}
	return "status: {" + fields + conditions(strings.Fields(list)...) + "}"
}

// sample is an object's fields, and the health that they mean.
type sample struct {
	name   string
	want   v1alpha1.Health
	fields string
}

func expectHealths(t *testing.T, kind string, samples []sample) {
	t.Helper()
	for _, s := range samples {
		t.Run(strings.Fields(kind)[1]+" "+s.name, func(t *testing.T) {
			if got := (*health.Rule)(nil).Judge(object(t, kind, s.fields), true); got.Health != s.want || got.Message == "" {
				t.Errorf("got %s (%s), want %s", got.Health, got.Message, s.want)
			}
		})
	}
}

func TestConditionsOfBothPolarities(t *testing.T) {
	for want, lists := range map[v1alpha1.Health][]string{
		"Healthy": {
			"Programmed=True", "Degraded=False", "Available=True Degraded=False Progressing=False", "Succeeded=True Running=False",
			"Available=True Progressing=True/NewReplicaSetAvailable", "Ready=True Active=False/NoTraffic", "Synced=True Paused=False",
			"Ready=True LastBackupSucceeded=False/BackupFailed", "Ready=True Degraded=Unknown", "UpdateAvailable=False", "NoErrors=True",
			"NotDegraded=True", "Throttled=False/NoErrors", "Ready=True@2 Failed=True@1", "Available=True@2 Initialized=True@1", "Ready=true",
			"Ready=True Connected=False/Idle", "NotAvailable=False", "NotPaused=True", "NoConflicts=True", "Complete=True Running=False", "ready=True error=True",
			"Ready=True BackupFailed=False", "Ready=True Provisioning=True", "Unreachable=False", "SecretMissing=False",
		},
		"Progressing": {
			"Programmed=False", "Programmed=Unknown", "Available=False/Odd Progressing=True", "Ready=True Reconciling=True", "Degraded=Unknown",
			"Available=True Progressing=True/ReplicaSetUpdated", "Progressing=True/NotAvailable", "Complete=False/Running", "DatabaseReady=False",
			"Accepted=True@2 Programmed=True@1", "Accepted=True@2 Degraded=True@1", `Ready=True@"1"`, "Ready=True Paused=True", "Succeeded=Unknown",
			"Configured=False", "Scheduled=Unknown", "UpToDate=False/Updating", "ready=False",
		},
		"Degraded": {
			"Degraded=True", "Ready=True Degraded=True", "Accepted=True Programmed=False/NoResources", "Ready=True Healthy=False/DiskFull",
			"example.com/Available=False/NoQuorum", "StorageDegraded=True", "NotReady=True", "Mirrored=False/PushFailed",
			"Ready=False/TokenNotFound Reconciling=True/ProgressingWithRetry",
			"NotAvailable=True", "NotSynced=True", "Unreachable=True", "OutOfSync=True", "Expired=True", "QuotaExceeded=True", "DiskPressure=True",
			"SecretMissing=True", "BackendNotFound=True", "Connected=False/ConnectionRefused", "AVAILABLE=False/NoQuorum",
			"Ready=True StorageDegraded=True", "Available=True ReconcileFailed=True",
		},
		"Failed": {
			"Failed=True", "Error=True", "InstallFailed=True", "InvalidConfig=True", "Ready=True Synced=False/ReconcileError",
			"Succeeded=False/Failed", "Available=True Progressing=False/ProgressDeadlineExceeded", "Reconciling=True Stalled=True",
			"Deployed=True Irreconcilable=True/ReconcileError", "ConfigInvalid=True", "Broken=True", "TimedOut=True", "SyncErrors=True",
		},
	} {
		for _, list := range lists {
			expectHealths(t, widget, []sample{{list, want, status("", list)}})
		}
	}
}

func TestPhases(t *testing.T) {
	for want, phases := range map[v1alpha1.Health][]string{
		"Healthy": {"Running", "ready", "ACTIVE", "Succeeded", "ClusterRunning", "in a healthy state", "UpToDate", "Completed without errors", "NoError"},
		"Progressing": {"Pending", "InProgress", "NotReady", "Unknown", "ScalingDown", "Setting up", "Inactive", "Failover", "Pondering",
			"SpinningUp", "CleaningUp", "AwaitingReady", "NeverSynced", "No nodes available", "Cannot be applied"},
		"Degraded": {"Degraded", "unhealthy", "Unavailable", "red", "PartiallyReady", "RunningWithWarnings"},
		"Failed":   {"Failed", "error", "CreateFailed", "CREATE_FAILED", "CrashLoopBackOff", "CompletedWithErrors", "TimedOut"},
	} {
		for _, phase := range phases {
			for _, at := range []string{"phase: %s", "state: %s", "status: %s", "health: %s", "health: {status: %s}"} {
				fields := fmt.Sprintf(at, phase)
				expectHealths(t, widget, []sample{{fields, want, "status: {" + fields + "}"}})
			}
		}
	}
}

func TestAStatusAsAWhole(t *testing.T) {
	expectHealths(t, widget, []sample{
		{"with no verdict", "Healthy", `status: {url: here}`},
		{"with an empty list", "Progressing", status("", "")},
		{"Ready in an unknown phase", "Healthy", status("phase: Pondering", "Ready=True")},
		{"initialized in an unknown phase", "Progressing", status("phase: Pondering", "Initialized=True")},
		{"Ready in a failed phase", "Failed", status("phase: Failed", "Ready=True")},
		{"Degraded in a good phase", "Degraded", status("phase: Running", "Degraded=True")},
		{"unavailable while it is created", "Progressing", status("phase: Creating", "Available=False/NoQuorum")},
		{"with a false flag", "Progressing", `status: {ready: false}`},
		{"with a false flag, as a string", "Progressing", `status: {ready: "False"}`},
		{"accepted, with a false flag", "Progressing", status("ready: false", "Accepted=True")},
		{"reconciled, and short of replicas", "Progressing", `spec: {replicas: 3}, ` + status("readyReplicas: 0", "Reconciled=True")},
		{"available, and short of replicas", "Healthy", `spec: {replicas: 3}, ` + status("readyReplicas: 2", "Available=True")},
		{"with nothing but an error", "Degraded", `status: {errorMessage: no such bucket}`},
		{"with a warning that is true", "Healthy",
			`status: {conditions: [{type: Ready, status: "True"}, {type: BackupFailed, status: "True", severity: Warning}]}`},
		{"short of replicas", "Progressing", `spec: {replicas: 3}, status: {readyReplicas: 1}`},
		{"of this generation, as a string", "Healthy", status(`observedGeneration: "2"`, "Ready=True")},
		{"of an earlier generation, as a string", "Progressing", status(`observedGeneration: "1"`, "Ready=True")},
		{"failing since an earlier generation", "Failed", status(`observedGeneration: 1`, "Ready=False/BuildFailed@2")},
		{"with a boolean condition", "Degraded", `status: {conditions: [{type: Degraded, status: true}]}`},
		{"with a false condition for information", "Healthy",
			`status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", severity: Info}]}`},
		{"with fields of other types", "Healthy", `status: {phase: 1, state: {a: b}, conditions: {a: b}, parents: [1], listeners: x}`},
	})
}

func TestFreeTextInAPhaseIsNotQuoted(t *testing.T) {
	got := (*health.Rule)(nil).Judge(object(t, widget, `status: {state: "error: password=hunter2"}`), true)
	if got.Health != v1alpha1.Failed || strings.Contains(got.Message, "hunter2") {
		t.Errorf("got %+v", got)
	}
}

func TestFreeTextInAReasonIsNotQuoted(t *testing.T) {
	obj := object(t, widget, `status: {conditions: [{type: Ready, status: "False", reason: "failed to dial db://app:hunter2@db"}]}`)
	if got := (*health.Rule)(nil).Judge(obj, true); got.Health != v1alpha1.Failed || got.Message != "Ready is False" {
		t.Errorf("got %+v", got)
	}
}

func TestExpressionsOverruleADialect(t *testing.T) {
	broken := object(t, "gateway.networking.k8s.io/v1 Gateway", status("", "Accepted=False/Invalid@2 Programmed=True@1"))
	if got := judge(t, "true", "", broken); got.Health != v1alpha1.Healthy {
		t.Errorf("got %+v", got)
	}
	if got := judge(t, "", "true", object(t, "kustomize.toolkit.fluxcd.io/v1 Kustomization", `spec: {suspend: true}`)); got.Health != v1alpha1.Failed {
		t.Errorf("got %+v", got)
	}
}
