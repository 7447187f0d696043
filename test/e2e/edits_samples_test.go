package e2e

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// editable is an object, and changes that people make to its like. Each change is a list of paths and YAML values in turn.
type editable struct {
	object *Object
	edits  map[string][]string
}

// edited makes the named edits. One that an earlier one has taken the ground from is left out.
func (e editable) edited(obj *Object, names []string) *Object {
	for _, name := range names {
		for step := range slices.Chunk(e.edits[name], 2) {
			if list := step[0][:strings.LastIndex(step[0], "]")+1]; list == "" || obj.At(list) != nil || list == step[0] && obj.At(list[:strings.LastIndex(list, "[")]) != nil {
				obj = obj.With(step[0], YAML(step[1]))
			}
		}
	}
	return obj
}

func (e editable) draw(t *rapid.T, label string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(e.edits))), 1, 3, rapid.ID).Draw(t, label)
}

const editablePod = `
	initContainers: [{name: first, image: "app:1"}, {name: second, image: "app:1"}]
	containers:
	- name: app
	  image: "app:1"
	  ports: [{name: http, containerPort: 8080}]
	  env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: MODE, value: fast}]
	  livenessProbe: {httpGet: {port: 8080}}
	  volumeMounts: [{name: scratch, mountPath: /scratch}]
	volumes: [{name: scratch, emptyDir: {}}]`

func podEdits(pod string, more map[string][]string) map[string][]string {
	app := pod + ".containers[0]"
	maps.Copy(more, map[string][]string{
		"another image":         {app + ".image", `"app:2"`},
		"a renamed container":   {app + ".name", "main"},
		"a sidecar":             {pod + ".containers[1]", `{name: sidecar, image: "sidecar:1"}`},
		"another port number":   {app + ".ports[0].containerPort", "9090"},
		"another protocol":      {app + ".ports[0].protocol", "UDP"},
		"a value for valueFrom": {app + ".env[0]", "{name: NODE, value: here}"},
		"valueFrom for a value": {app + ".env[1]", "{name: MODE, valueFrom: {configMapKeyRef: {name: modes, key: mode}}}"},
		"a renamed variable":    {app + ".env[1].name", "SPEED"},
		"one more variable":     {app + ".env[2]", `{name: DEBUG, value: "1"}`},
		"another kind of probe": {app + ".livenessProbe", "{tcpSocket: {port: 8080}}"},
		"no probe":              {app + ".livenessProbe", "null"},
		"another mount path":    {app + ".volumeMounts[0].mountPath", "/tmp"},
		"a renamed volume":      {app + ".volumeMounts[0].name", "cache", pod + ".volumes[0].name", "cache"},
		"another volume source": {pod + ".volumes[0].emptyDir", "null", pod + ".volumes[0].configMap", "{name: files}"},
		"limits":                {app + ".resources", "{limits: {memory: 1Gi}}"},
		"a changed default":     {app + ".imagePullPolicy", "Always"},
		"a toleration":          {pod + ".tolerations", "[{operator: Exists}]"},
		"a node selector":       {pod + ".nodeSelector", "{disk: ssd}"},
		"a service account":     {pod + ".serviceAccountName", "admin"},
		"another order":         {pod + ".initContainers", `[{name: second, image: "app:1"}, {name: first, image: "app:1"}]`},
	})
	return more
}

func editableDeployment() editable {
	return editable{Deployment("web", 0).With("spec.template.spec", YAML(editablePod)), podEdits("spec.template.spec", map[string][]string{
		"another strategy": {"spec.strategy", "{type: Recreate}"},
		"a pause":          {"spec.paused", "true"},
	})}
}

func editableStatefulSet() editable {
	set := statefulSets.New("web").With("spec", editableDeployment().object.At("spec"))
	return editable{set.With("spec.updateStrategy.type", "RollingUpdate"), podEdits("spec.template.spec", map[string][]string{
		"another strategy": {"spec.updateStrategy", "{type: OnDelete}"},
		"a partition":      {"spec.updateStrategy", "{type: RollingUpdate, rollingUpdate: {partition: 2}}"},
	})}
}

func editableCronJob() editable {
	const pod = "spec.jobTemplate.spec.template.spec"
	cron := Kind{APIVersion: "batch/v1", Kind: "CronJob"}.New("web").With("spec.schedule", "0 0 30 2 *")
	return editable{cron.With(pod, YAML(editablePod)).With(pod+".restartPolicy", "Never"), podEdits(pod, map[string][]string{
		"a suspension":     {"spec.suspend", "true"},
		"another schedule": {"spec.schedule", `"0 0 31 2 *"`},
	})}
}

func editableService() editable {
	return editable{Services.New("web").With("spec", YAML(`{selector: {app: web}, ports: [{name: http, port: 80, targetPort: web}]}`)), map[string][]string{
		"another port number": {"spec.ports[0].port", "8080"},
		"another protocol":    {"spec.ports[0].protocol", "UDP"},
		"another target":      {"spec.ports[0].targetPort", "9090"},
		"one more port":       {"spec.ports[1]", "{name: metrics, port: 9100}"},
		"node ports":          {"spec.type", "NodePort"},
		"a load balancer":     {"spec.type", "LoadBalancer", "spec.externalTrafficPolicy", "Local"},
		"session affinity":    {"spec.sessionAffinity", "ClientIP"},
		"a narrower selector": {"spec.selector.track", "canary"},
		"two families":        {"spec.ipFamilyPolicy", "PreferDualStack"},
	}}
}

// editableCache defines its kind, which has a keyed list, a set, a default and fields that exclude each other.
func editableCache() (editable, *Object) {
	caches := CustomKind("Cache")
	crd := caches.CRD().With("spec.versions[0].schema.openAPIV3Schema.properties.spec", YAML(`
		type: object
		x-kubernetes-validations: [{rule: "has(self.memory) != has(self.disk)", message: memory and disk exclude each other}]
		properties:
		  memory: {type: object, properties: {size: {type: integer}}}
		  disk: {type: object, properties: {size: {type: integer}, class: {type: string, default: standard}}}
		  zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
		  options: {type: object, x-kubernetes-preserve-unknown-fields: true}
		  users:
		    type: array
		    x-kubernetes-list-type: map
		    x-kubernetes-list-map-keys: [name]
		    items: {type: object, required: [name], properties: {name: {type: string}, role: {type: string, default: reader}}}`))
	cache := caches.New("web").With("spec", YAML(`{memory: {size: 1}, zones: [a], options: {log: {level: 1}}, users: [{name: app}]}`))
	return editable{cache, map[string][]string{
		"a disk for memory": {"spec.memory", "null", "spec.disk", "{size: 9}"},
		"another zone":      {"spec.zones", "[b]"},
		"a renamed user":    {"spec.users[0].name", "root"},
		"one more user":     {"spec.users[1]", "{name: guest}"},
		"a changed default": {"spec.users[0].role", "writer"},
		"more options":      {"spec.options.trace", "{to: {file: out}}"},
		"a flat option":     {"spec.options.log", "loud"},
	}}, crd
}
