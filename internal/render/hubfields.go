package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// hubField is a row of hubFields.
type hubField struct {
	// kinds are written as Kind.group.
	kinds []string
	// when limits the row to some objects.
	when   func(object map[string]any) bool
	fields []path
	// only limits the row to some values.
	only func(value any) bool
	// evenIfWritten marks a controller's bookkeeping. A user owns it only by applying an exported
	// object, and on a target it would be wrong or fought over.
	evenIfWritten bool
}

// hubFields lists what a cluster allocates or generates. It stays behind unless the user wrote it,
// and each target makes its own. docs/transforms.md repeats this table.
var hubFields = []hubField{
	{
		kinds: []string{"Service"},
		fields: at("spec.clusterIPs", "spec.ipFamilies", "spec.ipFamilyPolicy", "spec.ports.*.nodePort",
			"spec.healthCheckNodePort"),
	},
	{
		kinds:  []string{"Service"},
		fields: at("spec.clusterIP"),
		only:   func(ip any) bool { return ip != "None" },
	},
	{
		kinds: []string{"Endpoints", "EndpointSlice.discovery.k8s.io"},
		fields: annotations("endpoints.kubernetes.io/last-change-trigger-time",
			"endpoints.kubernetes.io/over-capacity"),
	},
	{
		kinds:  []string{"Ingress.networking.k8s.io"},
		fields: at("spec.ingressClassName"),
	},
	{
		kinds: []string{"Pod"},
		fields: slices.Concat(
			at("spec.nodeName", "spec.priority", "spec.priorityClassName", "spec.preemptionPolicy", "spec.overhead",
				"spec.serviceAccountName", "spec.serviceAccount", "spec.imagePullSecrets.*", "spec.tolerations"),
			labelKeys("topology.kubernetes.io/region", "topology.kubernetes.io/zone"),
			annotations("kubernetes.io/limit-ranger")),
	},
	{
		kinds:  []string{"Pod"},
		fields: at("spec.volumes.*", "spec.containers.*.volumeMounts.*", "spec.initContainers.*.volumeMounts.*"),
		only:   named("kube-api-access-"),
	},
	{
		kinds: []string{"Pod"},
		fields: slices.Concat(at("spec.ephemeralContainers"),
			annotations("cni.projectcalico.org/containerID", "cni.projectcalico.org/podIP",
				"cni.projectcalico.org/podIPs", "k8s.v1.cni.cncf.io/network-status")),
		evenIfWritten: true,
	},
	{
		kinds: []string{"Deployment.apps", "ReplicaSet.apps"},
		fields: annotations("deployment.kubernetes.io/revision", "deployment.kubernetes.io/revision-history",
			"deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas"),
		evenIfWritten: true,
	},
	{
		kinds:         []string{"DaemonSet.apps"},
		fields:        annotations("deprecated.daemonset.template.generation"),
		evenIfWritten: true,
	},
	{
		kinds:         []string{"StatefulSet.apps"},
		fields:        at("spec.volumeClaimTemplates.*.status", "spec.volumeClaimTemplates.*.metadata.creationTimestamp"),
		evenIfWritten: true,
	},
	{
		// Servers before 1.34 print a null here.
		kinds: []string{"Deployment.apps", "ReplicaSet.apps", "DaemonSet.apps", "StatefulSet.apps", "Job.batch",
			"CronJob.batch", "ReplicationController", "PodTemplate"},
		fields: at("spec.template.metadata.creationTimestamp", "template.metadata.creationTimestamp",
			"spec.jobTemplate.metadata.creationTimestamp", "spec.jobTemplate.spec.template.metadata.creationTimestamp"),
		evenIfWritten: true,
	},
	{
		kinds: []string{"Job.batch"},
		when:  func(job map[string]any) bool { return valueAt(job, "spec", "manualSelector") != true },
		fields: slices.Concat(at("spec.selector"), labelKeys(jobLabels...),
			keys("spec.template.metadata.labels", jobLabels...)),
	},
	{
		kinds:         []string{"Job.batch"},
		fields:        annotations("batch.kubernetes.io/job-tracking"),
		evenIfWritten: true,
	},
	{
		// autoscaling/v1 keeps a part of its status in annotations.
		kinds:         []string{"HorizontalPodAutoscaler.autoscaling"},
		fields:        annotations("autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics"),
		evenIfWritten: true,
	},
	{
		kinds: []string{"PersistentVolumeClaim"},
		fields: slices.Concat(at("spec.volumeName", "spec.storageClassName"),
			annotations("volume.kubernetes.io/selected-node")),
	},
	{
		kinds: []string{"PersistentVolume"},
		fields: slices.Concat(at("spec.claimRef", "spec.claimRef.apiVersion", "spec.claimRef.kind"),
			annotations("pv.kubernetes.io/provisioned-by", "volume.kubernetes.io/provisioner-deletion-secret-name",
				"volume.kubernetes.io/provisioner-deletion-secret-namespace")),
	},
	{
		kinds: []string{"PersistentVolumeClaim", "PersistentVolume"},
		fields: slices.Concat(at("spec.claimRef.uid", "spec.claimRef.resourceVersion"),
			annotations("pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
				"pv.kubernetes.io/migrated-to", "volume.kubernetes.io/storage-provisioner",
				"volume.beta.kubernetes.io/storage-provisioner", "volume.kubernetes.io/storage-resizer",
				"volume.alpha.kubernetes.io/pre-resize-capacity")),
		evenIfWritten: true,
	},
	{
		kinds:  []string{"ServiceAccount"},
		fields: at("secrets.*", "imagePullSecrets.*"),
	},
	{
		kinds: []string{"Secret"},
		when:  func(secret map[string]any) bool { return secret["type"] == "kubernetes.io/service-account-token" },
		fields: slices.Concat(keys("data", "token", "ca.crt", "namespace", "service-ca.crt"),
			annotations("kubernetes.io/service-account.uid"),
			labelKeys("kubernetes.io/legacy-token-last-used", "kubernetes.io/legacy-token-invalid-since")),
		evenIfWritten: true,
	},
	{
		kinds:         []string{"Namespace"},
		fields:        slices.Concat(at("spec"), labelKeys("kubernetes.io/metadata.name")),
		evenIfWritten: true,
	},
	{
		kinds: []string{"Node"},
		fields: slices.Concat(at("spec.podCIDR", "spec.podCIDRs", "spec.providerID", "spec.taints"),
			annotations("node.alpha.kubernetes.io/ttl", "volumes.kubernetes.io/controller-managed-attach-detach")),
	},
	{
		kinds:         []string{"ClusterRole.rbac.authorization.k8s.io"},
		when:          func(role map[string]any) bool { return role["aggregationRule"] != nil },
		fields:        at("rules"),
		evenIfWritten: true,
	},
	{
		kinds:         []string{"CertificateSigningRequest.certificates.k8s.io"},
		fields:        at("spec.username", "spec.uid", "spec.groups", "spec.extra"),
		evenIfWritten: true,
	},
	{
		kinds: []string{"MutatingWebhookConfiguration.admissionregistration.k8s.io",
			"ValidatingWebhookConfiguration.admissionregistration.k8s.io"},
		fields: at("webhooks.*.clientConfig.caBundle"),
	},
	{
		kinds:  []string{"CustomResourceDefinition.apiextensions.k8s.io"},
		fields: at("spec.conversion.webhook.clientConfig.caBundle"),
	},
	{
		kinds:  []string{"APIService.apiregistration.k8s.io"},
		fields: at("spec.caBundle"),
	},
}

var jobLabels = []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"}

// path leads from an object to some of its fields.
type path []string

// eachItem in a path stands for every item of a list.
const eachItem = "*"

func at(dotted ...string) []path {
	paths := make([]path, len(dotted))
	for i, text := range dotted {
		paths[i] = strings.Split(text, ".")
	}
	return paths
}

// keys leads to entries of a map, whose names may have dots.
func keys(dotted string, names ...string) []path {
	paths := make([]path, len(names))
	for i, name := range names {
		paths[i] = append(strings.Split(dotted, "."), name)
	}
	return paths
}

func annotations(names ...string) []path { return keys("metadata.annotations", names...) }

func labelKeys(names ...string) []path { return keys("metadata.labels", names...) }

func named(prefix string) func(item any) bool {
	return func(item any) bool {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return strings.HasPrefix(name, prefix)
	}
}

func valueAt(object map[string]any, at ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, at...)
	return value
}
