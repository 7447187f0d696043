package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

const forTenants = `source: {apiExport: db}, placements: [{name: us, targetSelector: {matchLabels: {region: us}}}], `

// planIn plans an object of a tenant, which has every Secret and has given itself the path "bob".
func planIn(t *testing.T, workspace, source string, specs ...string) *plan.Plan {
	t.Helper()
	for i := range specs {
		specs[i] = forTenants + specs[i]
	}
	h, obj := newHub(t, specs...), &unstructured.Unstructured{}
	decode(t, source, obj)
	if err := unstructured.SetNestedField(obj.Object, workspace, "metadata", "annotations", "kcp.io/cluster"); err != nil {
		t.Fatal(err)
	}
	h.Binds = func(string, string) (bool, error) { return true, nil }
	h.Read = func(plan.Key) (*plan.Object, error) { return plan.NewObjectIn("db", obj), nil }
	h.Find = func(key plan.Key, _ string) ([]*plan.Object, error) {
		name := fmt.Sprintf("v1 %s %s/%s", key.Source.Kind, key.Source.Namespace, key.Source.Name)
		return []*plan.Object{plan.NewObjectIn("db", object(t, name, "annotations: {kcp.io/path: bob, kcp.io/cluster: "+workspace+"}"))}, nil
	}
	p, err := plan.Make(plan.KeyIn("db", obj).Source, h.World)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTenantsAreConfined(t *testing.T) {
	const (
		outside    = "is outside this workspace's part"
		privileged = "would give rights on the target"
	)
	db := func(spec string) string {
		return `apiVersion: db/v1, kind: DB, metadata: {namespace: shop, name: a}, spec: {` + spec + `}`
	}
	patched := func(metadata, operation string) string {
		return fmt.Sprintf(`apiVersion: db/v1, kind: DB, metadata: {%s, annotations: {patch.syncset.dev/us-1: "[%s]"}}`, metadata, operation)
	}
	dbs := func(fields string) string { return `resources: [{apiVersion: db/v1, kind: DB, ` + fields + `}]` }
	returned := func(fields string) string {
		return `related: [{identifier: r, origin: Target, apiVersion: v1, kind: Secret, ` + fields + `}]`
	}
	shared := `naming: {namespace: "'all'", name: "workspace.name + '-' + object.metadata.name"}, ` + returned(`name: object.spec.secret`)
	sent := func(fields string) string {
		return `related: [{identifier: r, origin: Hub, apiVersion: v1, kind: Secret, name: "'s'", ` + fields + `}]`
	}
	const mounts = "template: {spec: {containers: [{name: c, image: i}], volumes: [{name: v, secret: {secretName: bob-s}}]}}"
	labelled := func(workspace string) string {
		return patched("namespace: shop, name: a", "{op: add, path: /metadata/labels, value: {syncagent.kcp.io/remote-object-cluster: "+workspace+"}}")
	}
	secrets := `resources: [{apiVersion: v1, kind: Secret}]`
	token := `apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}, type: kubernetes.io/service-account-token`

	for name, tc := range map[string]struct{ spec, source, want, hold string }{
		"a namespace gets the workspace": {spec: dbs(""), source: db(""), want: "alice-shop/a"},
		"so does a cluster-scoped name":  {spec: dbs(""), source: `apiVersion: db/v1, kind: DB, metadata: {name: a}`, want: "/alice-a"},
		"a long namespace ends in a hash": {
			spec: dbs(""), source: strings.Replace(db(""), "shop", strings.Repeat("n", 63), 1), want: "alice-" + strings.Repeat("n", 44) + "-HASH/a",
		},
		"a transform's namespace": {spec: dbs("") + `, transforms: [{namespace: bob-shop}]`, source: db(""), want: "alice-bob-shop/a"},
		"an annotation that does not count": {
			spec: dbs(""), source: patched("namespace: shop, name: a", "{op: replace, path: /metadata/namespace, value: bob-shop}"), want: "alice-shop/a",
		},
		"an annotation that names a namespace": {
			spec:   dbs("") + ", allowAnnotations: true",
			source: patched("namespace: shop, name: a", "{op: replace, path: /metadata/namespace, value: bob-shop}"), hold: "changes metadata.namespace",
		},
		"an annotation that gives a cluster-scoped object a namespace": {
			spec: dbs("") + ", allowAnnotations: true", source: patched("name: bob-a", "{op: add, path: /metadata/namespace, value: shop}"), hold: "changes metadata.namespace",
		},

		"naming by workspace":     {spec: dbs(`naming: {namespace: "'x-' + workspace.name"}`), source: db(""), want: "x-alice/a"},
		"naming by a field":       {spec: dbs(`naming: {namespace: object.spec.at}`), source: db("at: bob-shop"), hold: outside},
		"a field that stays home": {spec: dbs(`naming: {namespace: object.spec.at}`), source: db("at: alice-x"), want: "alice-x/a"},
		"a field that overrides the workspace": {
			spec: dbs(`naming: {namespace: "has(object.spec.at) ? object.spec.at : workspace.name"}`), source: db("at: kube-system"), hold: outside,
		},
		"a field that the provider trusts": {
			spec: dbs(`naming: {namespace: object.spec.at}`) + `, tenants: {allowPrivileged: true}`, source: db("at: x"), want: "x/a",
		},
		"a name that cannot be one":         {spec: dbs(`naming: {name: object.spec.as}`), source: db("as: a/b"), hold: "cannot be a name"},
		"an expression that yields nothing": {spec: dbs(`naming: {name: object.spec.as}`), source: db("as: ''"), hold: "yields nothing"},

		"a Secret beside the copy": {spec: dbs(returned(`name: object.spec.secret`)), source: db("secret: s"), want: "alice-shop/a alice-shop/s"},
		"a Secret of another tenant": {
			spec: dbs(returned(`name: "'s'", namespace: object.spec.from`)), source: db("from: bob-shop"), hold: outside,
		},
		"a tenant whose name only starts alike": {
			spec: dbs(returned(`name: "'s'", namespace: object.spec.from`)), source: db("from: alice2-shop"), hold: outside,
		},
		"a Secret that the provider names for all": {
			spec: dbs(returned(`name: "'ca'", targetNamespace: "'pki'"`)), source: db(""), want: "alice-shop/a pki/ca",
		},
		"a choice among the provider's Secrets": {
			spec: dbs(returned(`name: object.spec.secret, targetNamespace: "'pki'"`)), source: db("secret: key"), hold: outside,
		},
		"its own Secret in a shared namespace":   {spec: dbs(shared), source: db("secret: alice-s"), want: "all/alice-a all/alice-s"},
		"another's Secret in a shared namespace": {spec: dbs(shared), source: db("secret: bob-s"), hold: outside},
		"a pod's volume in a shared namespace":   {spec: dbs(`naming: {namespace: "'all'"}`), source: db(mounts), hold: outside},
		"the same without dependencies":          {spec: dbs(`dependencies: false, naming: {namespace: "'all'"}`), source: db(mounts), hold: outside},
		"the same where the provider trusts it": {
			spec: dbs(`dependencies: false, naming: {namespace: "'all'"}`) + `, tenants: {allowPrivileged: true}`, source: db(mounts), want: "all/a",
		},
		"a pod's volume at home without dependencies": {spec: dbs(`dependencies: false`), source: db(mounts), want: "alice-shop/a"},
		"its own Secret, sent to a shared namespace": {
			spec: dbs(sent(`targetName: "workspace.name + '-s'", targetNamespace: "'all'"`)), source: db(""), want: "all/alice-s alice-shop/a",
		},
		"a related object that becomes a Role": {
			spec: dbs(sent(`as: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}`)), source: db(""), want: "alice-shop/a",
		},
		"another's Secret, returned as a ConfigMap": {
			spec:   dbs(`related: [{identifier: r, origin: Target, apiVersion: v1, kind: ConfigMap, as: {apiVersion: v1, kind: Secret}, name: "'s'", namespace: object.spec.from}]`),
			source: db("from: bob-shop"), hold: "Secret bob-shop/s " + outside,
		},
		"the labels of each of its namespaces": {
			spec:   dbs(sent(`targetNamespace: object.spec.at`)) + `, tenants: {namespaceLabels: {pods: restricted}}`,
			source: db("at: alice-x"), want: "/alice-shop /alice-x alice-x/s alice-shop/a",
		},

		"a namespace by path":                       {spec: dbs(`naming: {namespace: "workspace.path + '-shop'"}`), source: db(""), hold: outside},
		"a namespace by a path that may be missing": {spec: dbs(`naming: {namespace: "workspace.?path.orValue('all')"}`), source: db(""), hold: outside},
		"a namespace by path and name":              {spec: dbs(`naming: {namespace: "'x-' + workspace.path + '-' + workspace.name"}`), source: db(""), want: "x-bob-alice/a"},
		"a name by path at home":                    {spec: dbs(`naming: {name: workspace.path}`), source: db(""), want: "alice-shop/bob"},
		"a name by path, which owns nothing": {
			spec: dbs(`naming: {namespace: "'all'", name: workspace.path}, ` + returned(`name: object.spec.secret`)), source: db("secret: bob-s"), hold: outside,
		},
		"a Secret from a namespace by path": {spec: dbs(returned(`name: "'s'", targetNamespace: workspace.path`)), source: db(""), hold: outside},
		"a Secret that is named by path":    {spec: dbs(returned(`name: workspace.path, targetNamespace: "'pki'"`)), source: db(""), hold: outside},
		"a Secret that is named by workspace": {
			spec: dbs(returned(`name: "'for-' + workspace.name", targetNamespace: "'pki'"`)), source: db(""), want: "alice-shop/a pki/for-alice",
		},
		"a Secret sent to a namespace by path": {spec: dbs(sent(`targetName: workspace.name, targetNamespace: workspace.path`)), source: db(""), hold: outside},

		"api-syncagent's label for another workspace": {
			spec: dbs("") + ", allowAnnotations: true", source: labelled("bob"), hold: "would pass for another workspace's copy",
		},
		"the same for its own": {spec: dbs("") + ", allowAnnotations: true", source: labelled("alice"), want: "alice-shop/a"},

		"a token":            {spec: secrets, source: token, hold: privileged},
		"a token by consent": {spec: secrets + `, tenants: {allowPrivileged: true}`, source: token, want: "alice-shop/a"},
		"a token by a patch": {
			spec: secrets + ", allowAnnotations: true", hold: privileged,
			source: strings.Replace(patched("namespace: shop, name: a", "{op: add, path: /type, value: kubernetes.io/service-account-token}"), "db/v1, kind: DB", "v1, kind: Secret", 1),
		},
		"a role by another name": {spec: dbs(`as: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}`), source: db(""), hold: privileged},
	} {
		t.Run(name, func(t *testing.T) {
			p := planIn(t, "alice", tc.source, tc.spec)
			output := p.Outputs[len(p.Outputs)-1]
			if (tc.hold == "") != (output.Entry != nil) || !strings.Contains(output.Hold.Error(), tc.hold) {
				t.Fatalf("%s is held for %q, want %q", output.ID, output.Hold.Error(), tc.hold)
			}
			var touched []string
			for _, output := range p.Outputs {
				if output.Entry != nil {
					touched = append(touched, output.ID.Namespace+"/"+output.ID.Name)
				}
			}
			for _, back := range p.Returns {
				touched = append(touched, back.Target.Namespace+"/"+back.Target.Name)
			}
			if got := hashes.ReplaceAllString(strings.Join(touched, " "), "HASH"); got != tc.want {
				t.Errorf("it touches %q, want %q", got, tc.want)
			}
		})
	}
}

var hashes = regexp.MustCompile(`[0-9a-f]{12}`)

func TestASecretsValueThatIsNoNameIsNotQuoted(t *testing.T) {
	p := planIn(t, "alice", `apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}, data: {id: aHVu/GVy}`,
		`resources: [{apiVersion: v1, kind: Secret, naming: {name: object.data.id}}]`)

	if hold := p.Outputs[0].Hold.Error(); !strings.Contains(hold, "cannot be a name") || strings.Contains(hold, "aHVu") {
		t.Errorf("it is held for %q", hold)
	}
}

func TestTheProviderLabelsATenantsOwnNamespace(t *testing.T) {
	spec := `resources: [{apiVersion: v1, kind: Namespace}, {apiVersion: v1, kind: ConfigMap}], tenants: {allowPrivileged: true, namespaceLabels: {pods: restricted}}`
	item := plan.Resolve([]*plan.Plan{
		planIn(t, "alice", `apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}`, spec),
		planIn(t, "alice", `apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pods: privileged, team: a}}`, spec),
	}, "us-1", inventory.ID{Kind: "Namespace", Name: "alice-shop"})

	if got := fmt.Sprint(item.Entry.Object().GetLabels()); got != "map[pods:restricted team:a]" || item.Dispute.Error() != "" {
		t.Errorf("it has the labels %s and the dispute %q", got, item.Dispute.Error())
	}
}

func TestTenantsThatMeetLearnNothingOfEachOther(t *testing.T) {
	labelled := func(value string) string {
		return fmt.Sprintf(`resources: [{apiVersion: v1, kind: ConfigMap, naming: {namespace: "'all'"}, filter: "workspace.name == '%s'"}], `+
			`tenants: {namespaceLabels: {team: t%d}}`, value, len(value))
	}
	var plans []*plan.Plan
	for _, workspace := range []string{"alice", "bob"} {
		source := `apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}, data: {owner: ` + workspace + `}`
		plans = append(plans, planIn(t, workspace, source, labelled("alice"), labelled("bob")))
	}

	if item := plan.Resolve(plans, "us-1", inventory.ID{Kind: "ConfigMap", Namespace: "all", Name: "a"}); len(item.Sources) != 1 || item.Dispute.Error() != "" {
		t.Errorf("the copy is of %v, with the dispute %q", item.Sources, item.Dispute.Error())
	}
	dispute := plan.Resolve(plans, "us-1", inventory.ID{Kind: "Namespace", Name: "all"}).Dispute.Error()
	if !strings.Contains(dispute, "namespaceLabels") || strings.Contains(dispute, "alice") || strings.Contains(dispute, "bob") {
		t.Errorf("the dispute over their namespace is %q", dispute)
	}
}
