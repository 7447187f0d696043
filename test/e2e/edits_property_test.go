package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// kubectlEdits are the ways to turn a copy into edit(copy), or into edit(manifest).
var kubectlEdits = map[string]func(ctx context.Context, manifest, live *Object, edit func(*Object) *Object) error{
	"edit": func(ctx context.Context, _, live *Object, edit func(*Object) *Object) error {
		return kubectlEdit(ctx, edit(live))
	},
	"patch": func(ctx context.Context, _, live *Object, edit func(*Object) *Object) error {
		patch := must(jsonpatch.CreateMergePatch(must(live.MarshalJSON()), must(edit(live).MarshalJSON())))
		return kubectlWith(ctx, live, "patch", "--type=merge", "-p", string(patch))
	},
	"apply": func(ctx context.Context, manifest, _ *Object, edit func(*Object) *Object) error {
		return kubectlWith(ctx, edit(manifest), "apply")
	},
	"apply of what was read": func(ctx context.Context, _, live *Object, edit func(*Object) *Object) error {
		return kubectlWith(ctx, edit(live).Without("metadata.managedFields"), "apply")
	},
	"server-side apply": func(ctx context.Context, manifest, _ *Object, edit func(*Object) *Object) error {
		return kubectlWith(ctx, edit(manifest), "apply", "--server-side", "--force-conflicts")
	},
	"replace": func(ctx context.Context, manifest, _ *Object, edit func(*Object) *Object) error {
		return kubectlWith(ctx, edit(manifest), "replace")
	},
	"replace of what was read": func(ctx context.Context, _, live *Object, edit func(*Object) *Object) error {
		return kubectlWith(ctx, edit(live).Without("metadata.managedFields"), "replace")
	},
}

// kubectlWith runs kubectl on eu, with obj as its file.
func kubectlWith(ctx context.Context, obj *Object, args ...string) error {
	_, err := eu.Kubectl().WithStdin(asJSON(obj)).Run(ctx, append(args, "-f", "-")...)
	return err
}

// kubectlEdit has kubectl edit save obj on eu.
func kubectlEdit(ctx context.Context, obj *Object) error {
	saved := filepath.Join(tempDir(), "edited.json")
	Expect(os.WriteFile(saved, must(obj.Without("metadata.managedFields").MarshalJSON()), 0o600)).To(Succeed())
	kind := obj.GetKind() + "." + obj.GroupVersionKind().Version + "." + obj.GroupVersionKind().Group
	cmd := eu.Kubectl().Command(ctx, "edit", "-o", "json", "-n", obj.GetNamespace(), kind, obj.GetName())
	cmd.Env = append(cmd.Env, "KUBE_EDITOR=cp "+saved, "TMPDIR="+filepath.Dir(saved))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// byHand makes an edit to what the copy is now, and reads it again if a controller has written meanwhile.
func byHand(ctx context.Context, obj *Object, edit func(live *Object) error) (refusal error) {
	GinkgoHelper()
	Eventually(ctx, func() bool {
		refusal = edit(eu.Get(ctx, obj))
		return refusal != nil && strings.Contains(refusal.Error(), "has been modified")
	}).Should(BeFalse())
	return refusal
}

// asNew matches a copy whose spec is what the target would make of the manifest today, but for addresses and node ports.
func asNew(ctx context.Context, manifest *Object) OmegaMatcher {
	GinkgoHelper()
	portable := func(obj *Object) any {
		ports, _ := obj.At("spec.ports").([]any)
		for i := range ports {
			obj = obj.Without(fmt.Sprintf("spec.ports[%d].nodePort", i))
		}
		return obj.Without("spec.clusterIP").Without("spec.clusterIPs").Without("spec.healthCheckNodePort").At("spec")
	}
	fresh := must(must(eu.resource(manifest.GroupVersionKind(), ns)).Create(ctx, &manifest.Named("fresh").Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
	return SatisfyAll(Exist(), BeCopyOf(hub), WithTransform(portable, BeComparableTo(portable(&Object{*fresh}))))
}

// deployers are the field managers of tools that deploy, and whether each applies on the server.
var deployers = []struct {
	manager    string
	serverSide bool
}{
	{"kubectl-client-side-apply", false}, {"kubectl-create", false}, {"kubectl", true}, {"helm", false}, {"helm", true},
	{"helm-controller", false}, {"kustomize-controller", true}, {"argocd-controller", false}, {"argocd-controller", true},
	{"api-syncagent", false}, {"karmada-controller-manager", false}, {"Terraform", true},
	{"some-script", false}, {"some-script", true}, {restoredWithoutManagers, false},
}

const restoredWithoutManagers = "a restore that records no managers"

var _ = DescribeTableSubtree("Any edit of", Ordered, ContinueOnFailure, func(sample func(ctx context.Context) editable) {
	var e editable
	var set *Object

	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		e = sample(ctx)
		set = SyncSet("app", Kind{APIVersion: e.object.GetAPIVersion(), Kind: e.object.GetKind()}).With("spec.adopt", true)
		hub.Apply(ctx, set, e.object)
		Eventually(eu.Object(e.object)).Should(Exist())
	})

	// follows has the hub make edits of its own, which must arrive.
	follows := func(ctx context.Context, t *rapid.T, source, before *Object) {
		GinkgoHelper()
		edits := e.draw(t, "the hub's edits")
		changed := e.edited(source, edits)
		hub.Apply(ctx, changed)
		Eventually(eu.Object(source)).Should(SatisfyAll(asNew(ctx, changed), BeSameAs(before)), "the hub made %q", edits)
		hub.Apply(ctx, source)
		Eventually(eu.Object(source)).Should(SatisfyAll(asNew(ctx, source), BeSameAs(before)), "the hub undid %q", edits)
		hub.Delete(ctx, source)
	}

	It("a copy by kubectl is undone, and the next change from the hub arrives", func(ctx SpecContext) {
		checkSeeded(20, func(t *rapid.T) {
			way, edits := rapid.SampledFrom(slices.Sorted(maps.Keys(kubectlEdits))).Draw(t, "way"), e.draw(t, "edits")
			By(fmt.Sprintf("%s: %q", way, edits))
			source := e.object.Named("web-" + randomSuffix())
			hub.Apply(ctx, source)
			before := eu.Get(ctx, source)

			refusal := byHand(ctx, source, func(live *Object) error {
				return kubectlEdits[way](ctx, source, live, func(obj *Object) *Object { return e.edited(obj, edits) })
			})
			if refusal != nil && strings.Contains(way, "apply") {
				Expect(refusal).To(MatchError(MatchRegexp("invalid|Invalid")))
				t.Skip("an apply does not remove what its edit excludes")
			}
			Expect(refusal).To(Succeed())

			Eventually(eu.Object(source)).Should(SatisfyAll(asNew(ctx, source), BeSameAs(before)))
			follows(ctx, t, source, before)
		})
	})

	It("what another deployer made is undone on adoption, and the next change from the hub arrives", func(ctx SpecContext) {
		checkSeeded(1, func(t *rapid.T) {
			for _, d := range deployers {
				edits := e.draw(t, d.manager)
				By(fmt.Sprintf("%v: %q", d, edits))
				source := e.object.Named("web-" + randomSuffix())
				if d.manager == restoredWithoutManagers { // it may be a controller's field that the source lacks, so that stays
					edits = slices.DeleteFunc(edits, func(name string) bool {
						return !strings.Contains(name, "renamed") && !strings.Contains(name, "one more")
					})
				}
				if theirs := e.edited(source, edits); d.serverSide {
					eu.As(d.manager).Apply(ctx, theirs)
				} else {
					must(must(eu.resource(source.GroupVersionKind(), ns)).Create(ctx, &theirs.Unstructured, metav1.CreateOptions{FieldManager: d.manager}))
				}
				if d.manager == restoredWithoutManagers {
					eu.Set(ctx, source, "metadata.managedFields", YAML("[{}]"))
				}
				before := eu.Get(ctx, source)

				hub.Apply(ctx, source)

				Eventually(eu.Object(source)).Should(SatisfyAll(asNew(ctx, source), BeSameAs(before)))
				follows(ctx, t, source, before)
			}
		})
	})
},
	Entry("a Deployment:", func(context.Context) editable { return editableDeployment() }),
	Entry("a StatefulSet:", func(context.Context) editable { return editableStatefulSet() }),
	Entry("a CronJob:", func(context.Context) editable { return editableCronJob() }),
	Entry("a Service:", func(context.Context) editable { return editableService() }),
	Entry("a custom resource:", func(ctx context.Context) editable {
		e, crd := editableCache()
		eu.Apply(ctx, crd)
		Eventually(eu.Object(crd)).Should(HaveCondition("Established", "True"))
		return e
	}),
)
