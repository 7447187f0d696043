//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/test/lab"
)

const proposal = "syncset/" + reviewed

// review plays the cluster's owner, and follows the cluster's etcd to see that nothing gets past them.
type review struct {
	*world
	remote   *lab.GitRemote
	reviewer lab.Reviewer
	merges   int
	// approved has each ConfigMap's name with a version that was merged, or with "removed".
	approved sync.Map
}

func newReview(w *world) *review {
	ctx := w.t.Context()
	r := &review{world: w, remote: must(lab.NewGitRemote(ctx, w.t.TempDir()))}
	w.t.Cleanup(r.remote.Close)
	r.reviewer = must(r.remote.NewReviewer(ctx))
	w.create(w.hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: "git"}, Data: r.remote.Password.Secret})
	var auditing sync.WaitGroup
	auditing.Go(func() { r.audit(ctx) })
	w.t.Cleanup(auditing.Wait)
	return r
}

func (r *review) settings() *v1alpha1.Git {
	return &v1alpha1.Git{
		URL: r.remote.Password.URL, Mode: v1alpha1.GitReview, Interval: &metav1.Duration{Duration: time.Second},
		SecretRef: &v1alpha1.SecretRef{Namespace: v1alpha1.SystemNamespace, Name: "git"},
	}
}

func (r *review) run(ctx context.Context) {
	for pace := time.Tick(3 * time.Second); ctx.Err() == nil; <-pace {
		r.merge(context.WithoutCancel(ctx))
	}
}

var (
	versionLine = regexp.MustCompile(`([^/]+)\.yaml: *version: (v\d+x)`)
	anyVersion  = regexp.MustCompile(`v\d+x`)
)

// merge takes the proposal if there is one that merges cleanly. It notes what it approves before it pushes.
func (r *review) merge(ctx context.Context) {
	git := func(command string) (string, error) { return r.reviewer.Git(ctx, strings.Fields(command)...) }
	if r.reviewer.Checkout(ctx, "main") != nil {
		return
	}
	if out, err := git("merge --no-ff origin/" + proposal); err != nil || strings.Contains(out, "up to date") {
		return
	}
	files, _ := git("grep version:")
	for _, match := range versionLine.FindAllStringSubmatch(files, -1) {
		r.approved.Store(match[1]+" "+match[2], true)
	}
	for file := range strings.FieldsSeq(must(git("diff --name-only --no-renames --diff-filter=D origin/main HEAD"))) {
		r.approved.Store(strings.TrimSuffix(path.Base(file), ".yaml")+" removed", true)
	}
	must(git("push origin HEAD"))
	r.merges++
}

// audit sees every write, whatever becomes of the API server.
func (r *review) audit(ctx context.Context) {
	prefix := "/" + reviewed + "/configmaps/" + namespace
	request := must(json.Marshal(map[string]map[string][]byte{"create_request": {"key": []byte(prefix + "/"), "range_end": []byte(prefix + "0")}}))
	resp := must(r.etcd(ctx, "watch", string(request))) //nolint:bodyclose // the next line does
	defer resp.Body.Close()
	seen := 0
	for stream := json.NewDecoder(resp.Body); ; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct {
					Type string
					KV   struct{ Key, Value []byte }
				}
			}
		}
		if err := stream.Decode(&message); err != nil || message.Result.Canceled {
			if ctx.Err() == nil || seen < lasting {
				r.t.Errorf("the audit of %s ended after %d writes: %v", reviewed, seen, err)
			}
			return
		}
		for _, event := range message.Result.Events {
			what := string(anyVersion.Find(event.KV.Value))
			if seen++; event.Type == "DELETE" {
				what = "removed"
			}
			change := fmt.Sprint(path.Base(string(event.KV.Key)), " ", what)
			if _, ok := r.approved.Load(change); !ok && what != "" {
				r.t.Errorf("%s was applied to %s without approval", change, reviewed)
			}
		}
	}
}
