package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// recordings has a directory for each release, and a README.
const recordings = "testdata/releases"

// Recording is what one release has stored on a hub, on the targets eu and us, and in git.
type Recording struct{ Release string }

// The files of a recording, besides one for each target.
const (
	recordedHub     = "hub.yaml"
	recordedRecords = "records.yaml"
	recordedGit     = "git.fast-export"
)

func (r Recording) path(name string) string { return filepath.Join(recordings, r.Release, name) }

// NewHub returns an empty hub, whose controller has yet to start. Digests cover the namespace, and commits
// name the hub, so both are called after the release, and an earlier run's namespace has to go first.
func (r Recording) NewHub(ctx context.Context) *Hub {
	GinkgoHelper()
	ns = "release-" + strings.ReplaceAll(r.Release, ".", "-")
	for _, target := range []*API{eu, us} {
		Expect(ignoreAbsent(target.delete(ctx, Namespaces.New(ns)))).To(Succeed())
	}
	h := install(ctx, NewWorkspace(ctx, "hub"), "--hub-id="+ns)
	h.ID = ns
	for _, target := range []*API{eu, us} {
		Eventually(ctx, target.Object(Namespaces.New(ns))).ShouldNot(Exist())
	}
	return h
}

// surroundings returns what differs from run to run, by the word that stands for it in the files.
func surroundings(ctx context.Context, repo *Repo) map[string]string {
	GinkgoHelper()
	words := map[string]string{"$git-url": repo.Password.URL}
	for _, target := range []*API{eu, us} {
		words["$cluster-"+target.Name()] = string(target.Get(ctx, Namespaces.New("kube-system")).GetUID())
	}
	return words
}

// Load makes the hub, the targets and an empty repository what the release left. It returns the objects of each API.
func (r Recording) Load(ctx context.Context, h *Hub, repo *Repo) map[*API][]*Object {
	GinkgoHelper()
	history := must(os.Open(r.path(recordedGit)))
	defer history.Close()
	git := exec.CommandContext(ctx, "git", "--git-dir="+repo.Dir, "fast-import", "--quiet")
	git.Stdin, git.Stderr = history, GinkgoWriter
	Expect(git.Run()).To(Succeed())

	h.Apply(ctx, KubeconfigSecret("eu", eu.Kubeconfig()), KubeconfigSecret("us", us.Kubeconfig()), GitSecret(repo.Password))
	var renames []string
	for word, value := range surroundings(ctx, repo) {
		renames = append(renames, word, value)
	}
	loaded := map[*API][]*Object{}
	load := func(api *API, file string) {
		for _, stored := range ReadSaved(r.path(file)) {
			live := api.reinstate(ctx, Manifest(strings.NewReplacer(renames...).Replace(asJSON(stored.Object))))
			renames = append(renames, string(stored.GetUID()), string(live.GetUID()))
			loaded[api] = append(loaded[api], live)
		}
	}
	// The SyncSets are older than their copies, or the hub would pass for a restored one. The records name both by UID.
	load(h.API, recordedHub)
	load(eu, "eu.yaml")
	load(us, "us.yaml")
	load(h.API, recordedRecords)
	return loaded
}

// reinstate is PutBack with the status and the managed fields, as if the object had never been away.
func (a *API) reinstate(ctx context.Context, stored *Object) *Object {
	GinkgoHelper()
	var live *Object
	Eventually(ctx, func() (err error) { // its CRD may have come only just now
		live, err = a.PutBack(ctx, stored)
		return err
	}).Should(Succeed(), "creating %s on %s", stored, a.Name())
	if status := stored.At("status"); status != nil && live.At("status") == nil {
		observed := func(obj *Object) string { return fmt.Sprintf(`"observedGeneration":%d`, obj.GetGeneration()) }
		a.Set(ctx, stored, "status", YAML(strings.ReplaceAll(asJSON(status), observed(stored), observed(live))))
	}
	// A create takes every field from the managers that it lists.
	managers := Kind{APIVersion: stored.GetAPIVersion(), Kind: stored.GetKind()}.New(stored.GetName()).In(stored.GetNamespace())
	Expect(a.merge(ctx, managers.With("metadata.managedFields", stored.At("metadata.managedFields")))).To(Succeed())
	return a.Get(ctx, stored)
}
