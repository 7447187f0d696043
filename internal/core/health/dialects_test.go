package health_test

import (
	"fmt"
	"strings"
	"testing"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/health"
)

func TestKindsThatMayNeverGetAStatus(t *testing.T) {
	for _, kind := range []string{
		"monitoring.coreos.com/v1 ServiceMonitor", "monitoring.coreos.com/v1 PrometheusRule", "keda.sh/v1alpha1 TriggerAuthentication",
		"flagger.app/v1beta1 MetricTemplate", "aws.upbound.io/v1beta1 ProviderConfig", "helm.crossplane.io/v1beta1 ProviderConfig",
		"generators.external-secrets.io/v1alpha1 Password", "infrastructure.cluster.x-k8s.io/v1beta2 AWSMachineTemplate",
		"postgresql.cnpg.io/v1 ScheduledBackup", "operators.coreos.com/v1 OLMConfig",
	} {
		expectHealths(t, kind, []sample{{"with no status", "Healthy", ""}})
	}
}

func TestGatewayAPI(t *testing.T) {
	const api = "gateway.networking.k8s.io/v1 "
	listener := func(list string) string {
		return status("listeners: [{name: https, "+conditions(strings.Fields(list)...)+"}]", "Accepted=True@2 Programmed=True@2")
	}
	expectHealths(t, api+"Gateway", []sample{
		{"just created", "Progressing", status("", "Accepted=Unknown/Pending Programmed=Unknown/Pending")},
		{"only accepted", "Progressing", status("", "Accepted=True@2")},
		{"without an address", "Progressing", status("", "Accepted=True@2 Programmed=False/AddressNotAssigned@2")},
		{"programmed a generation ago", "Progressing", status("", "Accepted=True@2 Programmed=True@1")},
		{"programmed", "Healthy", listener("Accepted=True@2 Programmed=True@2 ResolvedRefs=True@2 Conflicted=False/NoConflicts@2")},
		{"with a conflict", "Degraded", listener("Conflicted=True/HostnameConflict@2")},
		{"without its certificate", "Failed", listener("ResolvedRefs=False/InvalidCertificateRef@2")},
		{"with some bad listeners", "Degraded", status("", "Accepted=True/ListenersNotValid@2 Programmed=True@2")},
		{"invalid", "Failed", status("", "Accepted=True@2 Programmed=False/Invalid@2")},
	})
	expectHealths(t, api+"GatewayClass", []sample{
		{"just created", "Progressing", status("", "Accepted=Unknown/Pending")},
		{"accepted", "Healthy", status("", "Accepted=True@2 SupportedVersion=False/UnsupportedVersion@2")},
		{"refused", "Failed", status("", "Accepted=False/InvalidParameters@2")},
	})

	const spec = `metadata: {generation: 2, namespace: shop}, spec: {parentRefs: [{name: a}, {name: b, sectionName: tls}]}, `
	parent := func(ref, list string) string {
		return fmt.Sprintf("{parentRef: {%s}, %s}", ref, conditions(strings.Fields(list)...))
	}
	route := func(more ...string) string {
		first := parent("name: a, namespace: shop, kind: Gateway", "Accepted=True@2 ResolvedRefs=True@2")
		return spec + "status: {parents: [" + strings.Join(append(more, first), ", ") + "]}"
	}
	const second = "name: b, sectionName: tls"
	for _, kind := range []string{"HTTPRoute", "GRPCRoute", "TLSRoute"} {
		expectHealths(t, api+kind, []sample{
			{"just created", "Progressing", spec},
			{"that asks for no parent", "Healthy", `spec: {rules: []}`},
			{"accepted by both", "Healthy", route(parent(second, "Accepted=True@2"))},
			{"that one has not answered", "Progressing", route()},
			{"accepted by another section", "Progressing", route(parent("name: b, sectionName: web", "Accepted=True@2"))},
			{"accepted a generation ago", "Progressing", route(parent(second, "Accepted=True@1"))},
			{"refused by one", "Degraded", route(parent(second, "Accepted=False/NotAllowedByListeners@2"))},
			{"without its backend", "Degraded", route(parent(second, "Accepted=True@2 ResolvedRefs=False/BackendNotFound@2"))},
			{"that fell back", "Degraded", route(parent(second, "Accepted=True@1 PartiallyInvalid=True/UnsupportedValue@2"))},
			{"refused by a former parent", "Healthy", route(parent(second, "Accepted=True@2"), parent("name: c", "Accepted=False/NoMatchingParent@1"))},
		})
	}
	expectHealths(t, api+"BackendTLSPolicy", []sample{
		{"with no ancestor", "Progressing", `status: {ancestors: []}`},
		{"accepted", "Healthy", `status: {ancestors: [{` + conditions("Accepted=True@2") + `}]}`},
		{"in conflict", "Degraded", `status: {ancestors: [{` + conditions("Accepted=False/Conflicted@2") + `}]}`},
	})
}

func TestCertManager(t *testing.T) {
	expectHealths(t, "cert-manager.io/v1 Certificate", []sample{
		{"just created", "Progressing", ""},
		{"being issued", "Progressing", status("", "Ready=False/InvalidKeyPair@2 Issuing=True/InvalidKeyPair@2")},
		{"about to be issued", "Progressing", status("", "Ready=False/DoesNotExist@2")},
		{"issued", "Healthy", status("", "Ready=True@2 Issuing=False/Issued@2")},
		{"issued a generation ago", "Progressing", status("", "Ready=True@1")},
		{"not renewed", "Degraded", status("", "Ready=True@2 Issuing=False/Failed@2")},
		{"expired", "Degraded", status("", "Ready=False/Expired@2")},
		{"not issued", "Failed", status("", "Ready=False/DoesNotExist@2 Issuing=False/Failed@2")},
	})
	expectHealths(t, "cert-manager.io/v1 CertificateRequest", []sample{
		{"approved", "Progressing", status("", "Approved=True")},
		{"denied", "Failed", status("", "Denied=True")},
	})
	expectHealths(t, "cert-manager.io/v1 ClusterIssuer", []sample{
		{"registered", "Healthy", status("", "Ready=True/ACMEAccountRegistered@2")},
		{"without its key", "Degraded", status("", "Ready=False/ErrGetKeyPair@2")},
	})
	expectHealths(t, "acme.cert-manager.io/v1 Order", []sample{
		{"ready to be finalized", "Progressing", `status: {state: ready}`},
		{"valid", "Healthy", `status: {state: valid}`},
		{"errored", "Failed", `status: {state: errored}`},
	})
}

func TestArgoRollouts(t *testing.T) {
	const now = `observedGeneration: "2", phase: `
	expectHealths(t, "argoproj.io/v1alpha1 Rollout", []sample{
		{"just created", "Progressing", ""},
		{"promoted", "Healthy", status(now+"Healthy", "Available=True Healthy=True Paused=False Progressing=True/NewReplicaSetAvailable")},
		{"promoted a generation ago", "Progressing", status(`observedGeneration: "1", phase: Healthy`, "Available=True")},
		{"behind its workload", "Progressing", `metadata: {generation: 2, annotations: {rollout.argoproj.io/workload-generation: "5"}}, ` +
			status(now+`Healthy, workloadObservedGeneration: "4"`, "Available=True")},
		{"under way", "Progressing", status(now+"Progressing", "Available=True Healthy=False/RolloutHealthy Completed=False")},
		{"at a pause", "Progressing", status(now+"Paused", "Available=True Paused=True")},
		{"degraded", "Degraded", status(now+"Degraded", "Available=True")},
		{"aborted", "Failed", status(now+"Degraded", "Available=True Progressing=False/RolloutAborted")},
	})
	expectHealths(t, "argoproj.io/v1alpha1 AnalysisRun", []sample{
		{"running", "Progressing", `status: {phase: Running}`},
		{"successful", "Healthy", `status: {phase: Successful}`},
		{"inconclusive", "Degraded", `status: {phase: Inconclusive}`},
		{"failed", "Failed", `status: {phase: Failed}`},
	})
	if got := (*health.Rule)(nil).Judge(object(t, "argoproj.io/v1alpha1 AnalysisRun", ""), false); got.Health != v1alpha1.Progressing {
		t.Errorf("got %+v for a new AnalysisRun, which has no status subresource", got)
	}
}

func TestFlagger(t *testing.T) {
	expectHealths(t, "flagger.app/v1beta1 Canary", []sample{
		{"just created", "Progressing", ""},
		{"initialized", "Healthy", status("phase: Initialized", "Promoted=True/Initialized")},
		{"promoted", "Healthy", status("phase: Succeeded", "Promoted=True/Succeeded")},
		{"waiting", "Progressing", status("phase: WaitingPromotion", "Promoted=Unknown")},
		{"finalising", "Progressing", status("phase: Finalising", "Promoted=Unknown")},
		{"rolled back", "Failed", status("phase: Failed", "Promoted=False/Failed")},
	})
}

func TestCrossplane(t *testing.T) {
	expectHealths(t, "platform.example.com/v1 Bucket", []sample{
		{"available", "Healthy", status("", "Ready=True/Available Synced=True/ReconcileSuccess Responsive=True")},
		{"only synced", "Progressing", status("", "Synced=True/ReconcileSuccess")},
		{"being created", "Progressing", status("", "Ready=False/Creating Synced=True/ReconcileSuccess")},
		{"paused", "Progressing", status("", "Ready=True/Available Synced=False/ReconcilePaused")},
		{"not updated", "Failed", status("", "Ready=True/Available Synced=False/ReconcileError")},
		{"not updated in the background", "Failed", status("", "Ready=True/Available LastAsyncOperation=False/AsyncUpdateFailure")},
	})
	expectHealths(t, "pkg.crossplane.io/v1 Provider", []sample{
		{"unpacking", "Progressing", status("", "Installed=False/UnpackingPackage")},
		{"only installed", "Progressing", status("", "Installed=True/ActivePackageRevision")},
		{"running", "Healthy", status("", "Installed=True Healthy=True")},
		{"unhealthy", "Degraded", status("", "Installed=True Healthy=False/UnhealthyPackageRevision")},
	})
	expectHealths(t, "apiextensions.crossplane.io/v1 CompositeResourceDefinition", []sample{
		{"established", "Healthy", status("", "Established=True Offered=True")},
		{"not offered", "Degraded", status("", "Established=True Offered=False/TerminatingCompositeResourceClaim")},
	})
}

func TestExternalSecrets(t *testing.T) {
	expectHealths(t, "external-secrets.io/v1 ExternalSecret", []sample{
		{"just created", "Progressing", `status: {refreshTime: null}`},
		{"synced", "Healthy", status("syncedResourceVersion: 2-ab", "Ready=True/SecretSynced")},
		{"synced a generation ago", "Progressing", status("syncedResourceVersion: 1-ab", "Ready=True/SecretSynced")},
		{"synced once", "Healthy", `spec: {refreshPolicy: CreatedOnce}, ` + status("syncedResourceVersion: 1-ab", "Ready=True")},
		{"never refreshed", "Healthy", `spec: {refreshInterval: 0s}, ` + status("syncedResourceVersion: 1-ab", "Ready=True")},
		{"failing", "Failed", status("syncedResourceVersion: 1-ab", "Ready=False/SecretSyncedError")},
	})
	expectHealths(t, "external-secrets.io/v1 ClusterExternalSecret", []sample{{"failing somewhere", "Degraded", status("", "Ready=False")}})
	expectHealths(t, "external-secrets.io/v1 SecretStore", []sample{
		{"valid", "Healthy", status("", "Ready=True/Valid")},
		{"invalid", "Failed", status("", "Ready=False/InvalidProviderConfig")},
	})
}

func TestSealedSecrets(t *testing.T) {
	expectHealths(t, "bitnami.com/v1alpha1 SealedSecret", []sample{
		{"just created", "Progressing", ""},
		{"unsealed", "Healthy", status("observedGeneration: 2", "Synced=True")},
		{"unsealed a generation ago", "Progressing", status("observedGeneration: 1", "Synced=True")},
		{"sealed with another key", "Failed", status("observedGeneration: 2", "Synced=False")},
	})
}

func TestKEDA(t *testing.T) {
	expectHealths(t, "keda.sh/v1alpha1 ScaledObject", []sample{
		{"just created", "Progressing", status("", "Ready=Unknown Active=Unknown Fallback=Unknown Paused=Unknown")},
		{"idle", "Healthy", status("", "Ready=True Active=False/ScalerNotActive Fallback=False Paused=Unknown")},
		{"paused", "Healthy", status("", "Ready=Unknown Paused=True/ScaledObjectPaused")},
		{"falling back", "Degraded", status("", "Ready=True Fallback=True")},
		{"with a broken trigger", "Degraded", status("", "Ready=Unknown/PartialTriggerError")},
		{"without metrics", "Degraded", status("", "Ready=True HPAActive=False/HPAMetricsUnavailable")},
		{"without its target", "Failed", status("", "Ready=False/ScaledObjectCheckFailed")},
	})
}

func TestStrimzi(t *testing.T) {
	const api, now = "kafka.strimzi.io/v1beta2 ", "observedGeneration: 2"
	expectHealths(t, api+"Kafka", []sample{
		{"being created", "Progressing", status(now, "NotReady=True/Creating")},
		{"with only a warning", "Progressing", status(now, "Warning=True/KafkaStorage")},
		{"ready with a warning", "Healthy", status(now+", listeners: [{name: plain}]", "Warning=True/KafkaStorage Ready=True")},
		{"ready a generation ago", "Progressing", status("observedGeneration: 1", "Ready=True")},
		{"paused", "Progressing", status(now, "ReconciliationPaused=True")},
		{"timed out", "Degraded", status(now, "NotReady=True/TimeoutException")},
	})
	expectHealths(t, api+"KafkaNodePool", []sample{{"reconciled", "Healthy", status(now+", replicas: 3", "")}})
	expectHealths(t, api+"KafkaTopic", []sample{{"unmanaged", "Healthy", status(now, "Unmanaged=True")}})
	expectHealths(t, api+"KafkaConnector", []sample{{"failed", "Failed", status(now+", connectorStatus: {connector: {state: FAILED}}", "Ready=True")}})
	expectHealths(t, api+"KafkaRebalance", []sample{
		{"as a template", "Healthy", `metadata: {generation: 1, annotations: {strimzi.io/rebalance-template: "true"}}`},
		{"proposed", "Healthy", status(now, "ProposalReady=True")},
		{"under way", "Progressing", status(now, "Rebalancing=True")},
	})
}

func TestPrometheusOperator(t *testing.T) {
	expectHealths(t, "monitoring.coreos.com/v1 Prometheus", []sample{
		{"just created", "Progressing", ""},
		{"available", "Healthy", status("", "Available=True@2 Reconciled=True@2")},
		{"available a generation ago", "Progressing", status("", "Available=True@1 Reconciled=True@2")},
		{"short of Pods", "Degraded", status("", "Available=Degraded/SomePodsNotReady@2 Reconciled=True@2")},
		{"without Pods", "Degraded", status("", "Available=False/NoPodReady@2 Reconciled=True@2")},
		{"misconfigured", "Failed", status("", "Available=True@2 Reconciled=False/ReconciliationFailed@2")},
	})
	expectHealths(t, "monitoring.coreos.com/v1 ServiceMonitor", []sample{
		{"rejected", "Failed", `status: {bindings: [{name: main, ` + conditions("Accepted=False/InvalidConfiguration@2") + `}]}`},
	})
}

func TestCloudNativePG(t *testing.T) {
	const api, well = "postgresql.cnpg.io/v1 ", "phase: Cluster in healthy state"
	expectHealths(t, api+"Cluster", []sample{
		{"just created", "Progressing", `status: {image: postgres}`},
		{"bootstrapping", "Progressing", status("phase: Setting up primary", "Ready=False/ClusterIsNotReady")},
		{"healthy", "Healthy", status(well, "Ready=True ContinuousArchiving=True LastBackupSucceeded=False/BackupStarted")},
		{"scaled up", "Progressing", `spec: {instances: 3}, ` + status(well+", readyInstances: 2", "Ready=True")},
		{"hibernating", "Healthy", `spec: {instances: 3}, ` + status(well, "Ready=False/ClusterIsNotReady cnpg.io/hibernation=True/Hibernated")},
		{"left alone", "Progressing", `metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}, ` + status(well, "Ready=True")},
		{"not archiving", "Degraded", status(well, "Ready=True ContinuousArchiving=False/ContinuousArchivingFailing")},
		{"failing over", "Degraded", status("phase: Failing over", "Ready=False/ClusterIsNotReady")},
		{"stuck", "Failed", status("phase: Unable to create required cluster objects", "Ready=False/ClusterIsNotReady")},
	})
	expectHealths(t, api+"Backup", []sample{
		{"running", "Progressing", `status: {phase: running}`},
		{"completed", "Healthy", `status: {phase: completed}`},
		{"failed", "Failed", `status: {phase: failed}`},
	})
	expectHealths(t, api+"Database", []sample{
		{"applied", "Healthy", `status: {observedGeneration: 2, applied: true}`},
		{"refused", "Failed", `status: {applied: false}`},
	})
}

func TestElastic(t *testing.T) {
	const nodes = `spec: {nodeSets: [{count: 1}, {count: 2}]}, `
	expectHealths(t, "elasticsearch.k8s.elastic.co/v1 Elasticsearch", []sample{
		{"just created", "Progressing", `status: {observedGeneration: 2, health: unknown}`},
		{"green", "Healthy", nodes + status("phase: Ready, health: green, availableNodes: 3", "ReconciliationComplete=True ResourcesAwareManagement=False")},
		{"short of a node", "Progressing", nodes + `status: {phase: Ready, health: green, availableNodes: 2}`},
		{"restarting", "Progressing", `status: {phase: ApplyingChanges, health: yellow}`},
		{"yellow", "Degraded", `status: {phase: Ready, health: yellow}`},
		{"red", "Degraded", `status: {phase: Ready, health: red}`},
		{"invalid", "Failed", `status: {phase: Invalid, health: green}`},
	})
	expectHealths(t, "kibana.k8s.elastic.co/v1 Kibana", []sample{
		{"just created", "Progressing", `status: {observedGeneration: 2}`},
		{"green", "Healthy", `status: {health: green, associationStatus: Established}`},
		{"cut off", "Degraded", `status: {health: green, associationStatus: Failed}`},
	})
}

func TestOperatorLifecycleManager(t *testing.T) {
	const api = "operators.coreos.com/v1alpha1 "
	expectHealths(t, api+"Subscription", []sample{
		{"just created", "Progressing", status("", "CatalogSourcesUnhealthy=False/AllCatalogSourcesHealthy")},
		{"installing", "Progressing", status("state: UpgradePending", "InstallPlanPending=True/Installing")},
		{"awaiting its first approval", "Progressing", status("state: UpgradePending", "InstallPlanPending=True/RequiresApproval")},
		{"pinned", "Healthy", status("state: UpgradePending, installedCSV: a.v1", "InstallPlanPending=True/RequiresApproval")},
		{"up to date", "Healthy", status("state: AtLatestKnown", "CatalogSourcesUnhealthy=False InstallPlanMissing=True")},
		{"unresolved", "Failed", status("state: AtLatestKnown", "ResolutionFailed=True/ConstraintsNotSatisfiable")},
	})
	expectHealths(t, api+"ClusterServiceVersion", []sample{
		{"about to install", "Progressing", `status: {phase: InstallReady}`},
		{"recovered", "Healthy", `status: {phase: Succeeded, conditions: [{phase: Failed, reason: InstallCheckFailed}]}`},
		{"failed", "Failed", `status: {phase: Failed}`},
	})
	expectHealths(t, api+"CatalogSource", []sample{
		{"connecting", "Progressing", `status: {connectionState: {lastObservedState: CONNECTING}}`},
		{"connected", "Healthy", `status: {connectionState: {lastObservedState: READY}}`},
		{"unreachable", "Degraded", `status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}`},
	})
	expectHealths(t, "olm.operatorframework.io/v1 ClusterExtension", []sample{
		{"installed", "Healthy", status("", "Installed=True@2 Progressing=True/Succeeded@2 Deprecated=False@2")},
		{"retrying", "Degraded", status("", "Installed=True@2 Progressing=True/Retrying@2")},
		{"blocked", "Failed", status("", "Installed=True@2 Progressing=False/Blocked@2")},
	})
}

func TestKnative(t *testing.T) {
	const now = "observedGeneration: 2"
	expectHealths(t, "serving.knative.dev/v1 Service", []sample{
		{"just created", "Progressing", `status: {observedGeneration: 2}`},
		{"deploying", "Progressing", status(now, "ConfigurationsReady=Unknown Ready=Unknown RoutesReady=True")},
		{"serving", "Healthy", status(now, "ConfigurationsReady=True Ready=True RoutesReady=True")},
		{"serving a generation ago", "Progressing", status("observedGeneration: 1", "Ready=True")},
		{"with a bad revision", "Failed", status(now, "ConfigurationsReady=False/RevisionFailed Ready=False/RevisionFailed")},
	})
	expectHealths(t, "serving.knative.dev/v1 Revision", []sample{{"scaled to zero", "Healthy", status(now, "Active=False/NoTraffic Ready=True")}})
}

func TestClusterAPI(t *testing.T) {
	const calm = " RollingOut=False@2 ScalingUp=False@2 Remediating=False@2 Deleting=False@2 Paused=False@2"
	expectHealths(t, "cluster.x-k8s.io/v1beta2 Cluster", []sample{
		{"just created", "Progressing", status("", "Paused=False/NotPaused@2")},
		{"without a control plane yet", "Progressing",
			status("phase: Provisioned", "Available=False/NotAvailable@2 ControlPlaneInitialized=False/NotInitialized@2")},
		{"available", "Healthy", status("phase: Provisioned", "Available=True@2"+calm)},
		{"upgrading", "Progressing", status("phase: Provisioned", "Available=True@2 RollingOut=True@2")},
		{"paused", "Progressing", status("phase: Provisioned", "Available=True@1 Paused=True@2")},
		{"unavailable", "Degraded", status("phase: Provisioned", "Available=False/NotAvailable@2"+calm)},
		{"with a bad topology", "Failed", status("phase: Provisioned", "Available=True@2 TopologyReconciled=False/ReconcileFailed@2")},
	})
	expectHealths(t, "cluster.x-k8s.io/v1beta1 Cluster", []sample{
		{"provisioning", "Progressing", `status: {phase: Provisioned, conditions: [{type: Ready, status: "False", severity: Info, reason: Odd}]}`},
		{"ready", "Healthy", status("phase: Provisioned", "Ready=True ControlPlaneReady=True")},
		{"upgrading", "Progressing", status("phase: Provisioned, v1beta2: {"+conditions("Available=True@2", "RollingOut=True@2")+"}", "Ready=True")},
		{"failed", "Failed", status("failureReason: InvalidConfiguration", "Ready=True")},
	})
	expectHealths(t, "cluster.x-k8s.io/v1beta1 MachineDeployment", []sample{
		{"running", "Healthy", status("phase: Running, replicas: 3, updatedReplicas: 3", "Ready=True Available=True")},
		{"replacing Machines", "Progressing", status("phase: Running, replicas: 3, updatedReplicas: 1", "Ready=True Available=True")},
	})
	expectHealths(t, "cluster.x-k8s.io/v1beta2 MachineDeployment", []sample{
		{"just created", "Progressing", status("", "Paused=False@2")},
		{"outdated", "Degraded", status("phase: Running", "Available=True@2 MachinesUpToDate=False/NotUpToDate@2"+calm)},
	})
	expectHealths(t, "cluster.x-k8s.io/v1beta2 Machine", []sample{
		{"booting", "Progressing", status("phase: Provisioned", "Ready=False/NotReady@2")},
		{"without its Node", "Degraded", status("phase: Running", "Ready=False/NotReady@2")},
	})
	expectHealths(t, "cluster.x-k8s.io/v1beta2 MachineHealthCheck", []sample{
		{"content", "Healthy", status("currentHealthy: 3, expectedMachines: 3", "RemediationAllowed=True@2")},
		{"overwhelmed", "Degraded", status("", "RemediationAllowed=False/TooManyUnhealthy@2")},
	})
}

func TestFlux(t *testing.T) {
	const suspended = `spec: {suspend: true}, `
	expectHealths(t, "kustomize.toolkit.fluxcd.io/v1 Kustomization", []sample{
		{"just created", "Progressing", `status: {observedGeneration: -1}`},
		{"applying", "Progressing", status("observedGeneration: 1", "Ready=Unknown/Progressing@2 Reconciling=True/Progressing@2")},
		{"waiting for another", "Progressing", status("observedGeneration: -1", "Ready=False/DependencyNotReady@2")},
		{"applied", "Healthy", status("observedGeneration: 2", "Ready=True@2 Healthy=True@2")},
		{"never built", "Failed", status("observedGeneration: -1", "Ready=False/BuildFailed@2 Reconciling=True/ProgressingWithRetry@2")},
		{"created suspended", "Healthy", suspended + `status: {observedGeneration: -1}`},
		{"suspended", "Healthy", suspended + status("observedGeneration: 1", "Ready=True@1")},
		{"suspended while failing", "Degraded", suspended + status("observedGeneration: 1", "Ready=False/BuildFailed@1")},
	})
	expectHealths(t, "helm.toolkit.fluxcd.io/v2 HelmRelease", []sample{
		{"whose tests may fail", "Healthy", status("observedGeneration: 2", "Ready=True@2 Released=True@1 TestSuccess=False/TestFailed@2")},
		{"out of retries", "Failed", status("observedGeneration: 2", "Stalled=True/RetriesExceeded@2 Ready=False/RollbackSucceeded@2")},
	})
	expectHealths(t, "source.toolkit.fluxcd.io/v1 HelmRepository", []sample{
		{"just created", "Progressing", `status: {observedGeneration: -1}`},
		{"of type oci", "Healthy", `spec: {type: oci}, status: {observedGeneration: -1}`},
	})
}
