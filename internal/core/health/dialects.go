package health

import (
	"path"
	"slices"
)

// dialect is how some custom kinds differ from what the general rule expects.
type dialect struct {
	// kinds are patterns for Kind.group, in which * stands for anything.
	kinds []string
	// static signs mark an object that no controller looks at, so that its status may lag for good.
	static []sign
	// signs come before the general rule, and the first that fits decides.
	signs []sign
	// awaits are conditions of which one must be there.
	awaits []string
	// heeds are further conditions that must be true, if they are there.
	heeds []string
	// silent says that the kind has a status subresource, but may never get a status.
	silent bool
	// inline says that the kind has no status subresource, but always gets a status.
	inline bool
	// attaches says that each of spec.parentRefs reports in status.parents.
	attaches bool
}

// dialectOf returns the first row that names the kind, or else an empty one.
func dialectOf(kind string) *dialect {
	names := func(pattern string) bool { ok, _ := path.Match(pattern, kind); return ok }
	for i := range dialects {
		if slices.ContainsFunc(dialects[i].kinds, names) {
			return &dialects[i]
		}
	}
	return &dialect{}
}

// commonSigns hold for every kind. Crossplane's resources are in groups of their users' choosing,
// and are known by their conditions.
var commonSigns = []sign{
	progressing(lacks("Ready"), says("Synced", "True", "ReconcileSuccess")),
	failed(says("LastAsyncOperation", "False")),
}

// lastSigns are for a status in which no summary is true.
var lastSigns = []sign{
	degraded(reports("status.error")),
	degraded(reports("status.errorMessage")),
	degraded(reports("status.failureMessage")),
	degraded(is("status.healthy", "false")),
	progressing(is("status.ready", "false", "False")),
	progressing(is("status.readyToUse", "false")),
	progressing(below("status.readyReplicas", "spec.replicas")),
	progressing(below("status.availableReplicas", "spec.replicas")),
}

var (
	ready = []string{"Ready"}

	fluxSuspended = []sign{degraded(says("Ready", "False"), is("spec.suspend", "true")), healthy(is("spec.suspend", "true"))}

	clusterAPISigns = []sign{
		failed(is("status.failureReason")),
		failed(reports("status.failureMessage")),
		failed(is("status.phase", "Failed")),
		progressing(is("spec.paused", "true")),
		progressing(says("Paused", "True")),
		progressing(says("ControlPlaneInitialized", "False", "NotInitialized")),
		progressing(says("Initialized", "False", "NotInitialized")),
		degraded(says("Ready", "False", "NotReady"), is("status.phase", "Running")),
		progressing(below("status.updatedReplicas", "status.replicas"), not(says("Ready", "False"))),
		progressing(is("status.ready", "false"), not(says("Ready", "False"))),
	}
	clusterAPIHeeds = []string{"MachinesReady", "MachinesUpToDate", "TopologyReconciled"}
)

var dialects = []dialect{
	// Gateway API
	{kinds: []string{"*Route.gateway.networking.*k8s.io"}, silent: true, attaches: true},
	{
		kinds:  []string{"Gateway.gateway.networking.k8s.io", "*ListenerSet.gateway.networking.*k8s.io"},
		signs:  []sign{degraded(says("Accepted", "True", "ListenersNotValid"))},
		awaits: []string{"Programmed", "Ready"},
	},
	{kinds: []string{"GatewayClass.gateway.networking.k8s.io", "*Policy.gateway.networking.*k8s.io"}, awaits: []string{"Accepted"}},

	// cert-manager
	{
		kinds: []string{"Certificate.cert-manager.io"},
		signs: []sign{
			progressing(says("Issuing", "True")),
			degraded(says("Issuing", "False"), not(says("Issuing", "False", "Issued", "")), says("Ready", "True")),
			failed(says("Issuing", "False"), not(says("Issuing", "False", "Issued", ""))),
			progressing(says("Ready", "False", "DoesNotExist", "RequestChanged", "SecretMismatch", "IncorrectIssuer")),
		},
		awaits: ready,
	},
	{kinds: []string{"*.acme.cert-manager.io"}, signs: []sign{progressing(is("status.state", "", "ready"))}},
	{kinds: []string{"*.cert-manager.io"}, awaits: ready},

	// Argo Rollouts. Its conditions outlast what they were about, so the phase decides.
	{
		kinds: []string{"Rollout.argoproj.io"},
		signs: []sign{
			progressing(trails("status.workloadObservedGeneration", "rollout.argoproj.io/workload-generation")),
			failed(says("InvalidSpec", "True")),
			failed(says("Progressing", "False", "RolloutAborted", "ProgressDeadlineExceeded")),
			degraded(is("status.phase", "Degraded")),
			degraded(says("ReplicaFailure", "True"), not(is("status.phase", "Healthy"))),
			progressing(is("status.phase", "Progressing", "Paused")),
			healthy(is("status.phase", "Healthy")),
			progressing(is("spec.paused", "true")),
			progressing(below("status.updatedReplicas", "status.replicas")),
			progressing(says("Available", "False")),
		},
		awaits: []string{"Available"},
	},
	{
		kinds: []string{"AnalysisRun.argoproj.io", "Experiment.argoproj.io"},
		signs: []sign{
			healthy(is("status.phase", "Successful")),
			progressing(is("status.phase", "", "Pending", "Running")),
			degraded(is("status.phase", "Inconclusive")),
		},
		inline: true,
	},

	// Flagger
	{
		kinds: []string{"Canary.flagger.app"},
		signs: []sign{
			healthy(is("status.phase", "Initialized", "Succeeded")),
			failed(is("status.phase", "Failed")),
			progressing(is("status.phase")),
		},
		heeds: []string{"Promoted"}, awaits: []string{"Promoted"},
	},
	{kinds: []string{"*.flagger.app"}, silent: true},

	// Crossplane
	{
		kinds: []string{
			"*ProviderConfig.*crossplane.io", "*ProviderConfig.*upbound.io", "StoreConfig.*crossplane.io", "StoreConfig.*upbound.io",
			"Composition*.apiextensions.crossplane.io", "Lock.pkg.crossplane.io",
		},
		silent: true,
	},
	{
		kinds:  []string{"Provider.pkg.crossplane.io", "Function.pkg.crossplane.io", "Configuration.pkg.crossplane.io"},
		heeds:  []string{"Installed"},
		awaits: []string{"Healthy"},
	},
	{
		kinds: []string{"*ResourceDefinition.apiextensions.crossplane.io"},
		signs: []sign{healthy(says("Established", "False", "InactiveManagedResource"))},
		heeds: []string{"Offered"}, awaits: []string{"Established"},
	},

	// External Secrets
	{kinds: []string{"*.generators.external-secrets.io"}, silent: true},
	{
		kinds: []string{"ExternalSecret.external-secrets.io"},
		signs: []sign{progressing(outdated("status.syncedResourceVersion"), says("Ready", "True"),
			not(is("spec.refreshPolicy", "CreatedOnce")), not(is("spec.refreshInterval", "0", "0s", "0m", "0h", "0h0m0s")))},
		awaits: ready,
	},
	{
		kinds:  []string{"Cluster*Secret.external-secrets.io"},
		signs:  []sign{degraded(says("Ready", "False", ""))},
		awaits: ready,
	},
	{kinds: []string{"*.external-secrets.io"}, awaits: ready},

	// Sealed Secrets
	{kinds: []string{"SealedSecret.bitnami.com"}, signs: []sign{failed(says("Synced", "False"))}, awaits: []string{"Synced"}},

	// KEDA
	{kinds: []string{"*TriggerAuthentication.keda.sh"}, silent: true},
	{
		kinds: []string{"Scaled*.keda.sh"},
		signs: []sign{
			healthy(says("Paused", "True"), not(says("Ready", "False"))),
			degraded(says("Fallback", "True")),
			degraded(says("Ready", "Unknown", "PartialTriggerError")),
			degraded(says("HPAActive", "False"), says("Ready", "True")),
		},
		awaits: ready,
	},
	{kinds: []string{"*CloudEventSource.eventing.keda.sh"}, heeds: []string{"Active"}},

	// Strimzi
	{kinds: []string{"KafkaNodePool.kafka.strimzi.io"}},
	{
		kinds:  []string{"*.kafka.strimzi.io"},
		static: []sign{healthy(annotated("strimzi.io/rebalance-template", "true"))},
		signs: []sign{
			progressing(says("NotReady", "True", "Creating")),
			failed(is("status.connectorStatus.connector.state", "FAILED")),
			healthy(says("Unmanaged", "True")),
			healthy(says("ProposalReady", "True")),
		},
		awaits: ready,
	},

	// Prometheus Operator. Its configuration kinds get a status only behind a feature gate.
	{
		kinds: []string{
			"Prometheus.monitoring.coreos.com", "PrometheusAgent.monitoring.coreos.com",
			"Alertmanager.monitoring.coreos.com", "ThanosRuler.monitoring.coreos.com",
		},
		awaits: []string{"Available"},
	},
	{kinds: []string{"*.monitoring.coreos.com"}, silent: true},

	// CloudNativePG
	{
		kinds: []string{"Cluster.postgresql.cnpg.io"},
		signs: []sign{
			progressing(annotated("cnpg.io/reconciliationLoop", "disabled")),
			healthy(says("cnpg.io/hibernation", "True")),
			progressing(says("cnpg.io/hibernation", "False", "DeletingPods", "WaitingPodsDeletion")),
			failed(is("status.phase",
				"Cluster is unrecoverable and needs manual intervention",
				"Cluster has incomplete or invalid image catalog",
				"Cluster cannot proceed to reconciliation due to an unknown plugin being required",
				"Cluster cannot proceed to reconciliation due to an error while interacting with plugins",
				"Cluster cannot execute instance online upgrade due to missing architecture binary",
				"Unable to create required cluster objects",
				"Invalid cluster definition")),
			degraded(is("status.phase", "Failing over", "Waiting for user action")),
			progressing(not(is("status.phase", "Cluster in healthy state"))),
			degraded(says("ContinuousArchiving", "False")),
			progressing(below("status.readyInstances", "spec.instances")),
		},
	},
	{kinds: []string{"Backup.postgresql.cnpg.io"}, signs: []sign{progressing(is("status.phase", "", "started", "running", "finalizing"))}},
	{
		kinds: []string{"Pooler.postgresql.cnpg.io"},
		signs: []sign{healthy(is("status.phase", "paused")), degraded(is("status.phase", "inactive"))},
	},
	{kinds: []string{"ScheduledBackup.postgresql.cnpg.io"}, signs: []sign{failed(reports("status.error"))}, silent: true},
	{
		kinds: []string{"Database*.postgresql.cnpg.io", "Publication.postgresql.cnpg.io", "Subscription.postgresql.cnpg.io"},
		signs: []sign{failed(is("status.applied", "false")), progressing(is("status.applied", ""))},
	},

	// Elastic Cloud on Kubernetes
	{kinds: []string{"*Policy.*.k8s.elastic.co", "ElasticsearchAutoscaler.autoscaling.k8s.elastic.co"}},
	{
		kinds: []string{"*.k8s.elastic.co"},
		signs: []sign{
			progressing(is("status.phase", "ApplyingChanges", "MigratingData")),
			degraded(is("status.associationStatus", "Failed")),
			degraded(is("status.elasticsearchAssociationStatus", "Failed")),
			degraded(is("status.kibanaAssociationStatus", "Failed")),
			progressing(is("status.associationStatus", "Pending")),
			progressing(is("status.elasticsearchAssociationStatus", "Pending")),
			progressing(is("status.health", ""), is("status.phase", "", "Ready")),
			progressing(below("status.availableNodes", "spec.nodeSets.count"), is("status.health", "green"), is("status.phase", "Ready")),
		},
	},

	// Operator Lifecycle Manager
	{
		kinds: []string{"Subscription.operators.coreos.com"},
		signs: []sign{
			failed(says("ResolutionFailed", "True")),
			failed(says("InstallPlanFailed", "True")),
			failed(says("BundleUnpackFailed", "True")),
			failed(is("status.state", "UpgradeFailed")),
			degraded(says("CatalogSourcesUnhealthy", "True")),
			degraded(says("InstallPlanMissing", "True"), not(is("status.state", "AtLatestKnown"))),
			// Declining upgrades is how a version is pinned.
			healthy(says("InstallPlanPending", "True", "RequiresApproval"), is("status.installedCSV")),
			progressing(says("InstallPlanPending", "True")),
			healthy(is("status.state", "AtLatestKnown")),
			progressing(not(is("status.state", "AtLatestKnown"))),
		},
	},
	{
		kinds: []string{"ClusterServiceVersion.operators.coreos.com", "InstallPlan.operators.coreos.com"},
		signs: []sign{progressing(not(is("status.phase", "Succeeded", "Complete", "Failed")))},
	},
	{
		kinds: []string{"CatalogSource.operators.coreos.com"},
		signs: []sign{
			failed(is("status.reason")),
			degraded(is("status.connectionState.lastObservedState", "TRANSIENT_FAILURE", "SHUTDOWN")),
			progressing(not(is("status.connectionState.lastObservedState", "READY", "IDLE"))),
		},
	},
	{
		kinds: []string{"OperatorGroup.operators.coreos.com"},
		signs: []sign{degraded(says("MultipleOperatorGroup", "True")), degraded(says("OperatorGroupServiceAccount", "True"))},
	},
	{kinds: []string{"*.operators.coreos.com"}, silent: true},
	{
		kinds: []string{"Cluster*.olm.operatorframework.io"},
		signs: []sign{failed(says("Progressing", "False", "Blocked", "InvalidConfiguration")), degraded(says("Progressing", "True", "Retrying"))},
		heeds: []string{"Installed", "Serving"}, awaits: []string{"Installed", "Serving"},
	},

	// Knative
	{kinds: []string{"*.serving.knative.dev", "*.sources.knative.dev", "*.messaging.knative.dev", "*.operator.knative.dev",
		"Broker.eventing.knative.dev", "Trigger.eventing.knative.dev"}, awaits: ready},

	// Cluster API
	{kinds: []string{"*Template.*cluster.x-k8s.io", "*Identity.*cluster.x-k8s.io", "ClusterResourceSetBinding.addons.cluster.x-k8s.io"}, silent: true},
	{
		kinds: []string{"MachineHealthCheck.cluster.x-k8s.io"},
		signs: []sign{degraded(below("status.currentHealthy", "status.expectedMachines"))},
		heeds: []string{"RemediationAllowed"}, awaits: []string{"RemediationAllowed"},
	},
	{
		kinds: []string{"Cluster.cluster.x-k8s.io", "Machine.cluster.x-k8s.io", "Kubeadm*.cluster.x-k8s.io"},
		signs: clusterAPISigns, heeds: clusterAPIHeeds, awaits: []string{"Available", "Ready"},
	},
	{
		kinds: []string{"MachineDeployment.cluster.x-k8s.io", "MachinePool.cluster.x-k8s.io"},
		signs: append(slices.Clip(clusterAPISigns), progressing(is("status.phase", ""), lacks("Available"), lacks("Ready"))),
		heeds: clusterAPIHeeds,
	},
	{kinds: []string{"MachineSet.cluster.x-k8s.io"}, signs: clusterAPISigns, heeds: clusterAPIHeeds, awaits: []string{"MachinesReady", "Ready"}},
	{kinds: []string{"*.cluster.x-k8s.io"}, signs: clusterAPISigns, heeds: clusterAPIHeeds},

	// Flux
	{
		kinds:  []string{"HelmRepository.source.toolkit.fluxcd.io"},
		static: append([]sign{healthy(is("spec.type", "oci"), lacks("Ready"))}, fluxSuspended...),
		awaits: ready,
	},
	{kinds: []string{"*.toolkit.fluxcd.io"}, static: fluxSuspended, awaits: ready},
}
