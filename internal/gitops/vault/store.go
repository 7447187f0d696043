package vault

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

const (
	// labelHolds is "key" or "values". By it and keyName, render.Generated keeps these Secrets from being sources.
	labelHolds  = "vault.syncset.dev/holds"
	labelTarget = "vault.syncset.dev/target"
	// labelSecret is a hash of annotationSecret, which is too long for a label.
	labelSecret = "vault.syncset.dev/secret"

	annotationSecret   = "vault.syncset.dev/secret"
	annotationProposed = "vault.syncset.dev/proposed"
	annotationApproved = "vault.syncset.dev/approved"

	keyName  = "syncset-digest-key"
	keyField = "key"
	keySize  = 32
)

// version describes the hub Secret that holds one set of values of one Secret on one target.
type version struct {
	name, target       string
	id                 inventory.ID
	proposed, approved time.Time
	resourceVersion    string
}

func newVersion(target string, id inventory.ID, digests []string) version {
	name := "syncset-values-" + hash(target+"/"+ref(id)+"/"+strings.Join(slices.Sorted(slices.Values(digests)), ""))
	return version{name: name, target: target, id: id}
}

func versionOf(obj metav1.Object) version {
	// A version whose annotations are damaged counts as the oldest proposal of an unused Secret.
	annotations := obj.GetAnnotations()
	source, _ := inventory.ParseSource(annotations[annotationSecret])
	proposed, _ := time.Parse(time.RFC3339Nano, annotations[annotationProposed])
	approved, _ := time.Parse(time.RFC3339Nano, annotations[annotationApproved])
	return version{
		name: obj.GetName(), target: obj.GetLabels()[labelTarget], id: source.ID,
		proposed: proposed, approved: approved, resourceVersion: obj.GetResourceVersion(),
	}
}

func (v version) stored() bool { return v.resourceVersion != "" }

func ref(id inventory.ID) string { return inventory.Source{ID: id}.Ref() }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// store reads and writes the vault's Secrets on the hub.
type store struct {
	hub       client.Client
	namespace string
}

// key returns the hub's key, and creates it unless it has been used before. Of several that create it at once,
// one wins and the others read it.
func (s store) key(ctx context.Context, used bool) (digestKey, error) {
	secret, name := &corev1.Secret{}, client.ObjectKey{Namespace: s.namespace, Name: keyName}
	err := s.hub.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) && used {
		return nil, problem.New("", "git has digests, but the hub lacks their key").WithHint("restore Secret %s, or if it is lost, %s", name, s.newKeyHint())
	}
	if apierrors.IsNotFound(err) {
		key := make(digestKey, keySize)
		_, _ = rand.Read(key) // it never fails
		meta := metav1.ObjectMeta{Namespace: s.namespace, Name: keyName, Labels: map[string]string{labelHolds: "key"}}
		if _, err = s.createSecret(ctx, meta, map[string][]byte{keyField: key}); err == nil {
			return key, nil
		} else if apierrors.IsAlreadyExists(err) {
			err = s.hub.Get(ctx, name, secret)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read or create the digest key, Secret %s on the hub: %w", name, err)
	}
	if len(secret.Data[keyField]) < keySize {
		return nil, problem.New("", "the digest key, Secret %s on the hub, needs %d bytes under %q", name, keySize, keyField).WithHint("restore it, or delete it and %s", s.newKeyHint())
	}
	return secret.Data[keyField], nil
}

func (s store) newKeyHint() string {
	return fmt.Sprintf("have every Secret proposed anew with `kubectl -n %s create secret generic %s --from-literal=%s=$(openssl rand -hex %d)`",
		s.namespace, keyName, keyField, keySize)
}

func (s store) createSecret(ctx context.Context, meta metav1.ObjectMeta, data map[string][]byte) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: meta, Immutable: new(true), Data: maps.Clone(data)}
	err := s.hub.Create(ctx, secret)
	if !apierrors.IsNotFound(err) {
		return secret, err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	if err := s.hub.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	return secret, s.hub.Create(ctx, secret)
}

func (s store) meta(v version) metav1.ObjectMeta {
	annotations := map[string]string{annotationSecret: ref(v.id)}
	for name, at := range map[string]time.Time{annotationProposed: v.proposed, annotationApproved: v.approved} {
		if !at.IsZero() {
			annotations[name] = at.Format(time.RFC3339Nano)
		}
	}
	return metav1.ObjectMeta{
		Namespace: s.namespace, Name: v.name, Annotations: annotations,
		Labels: map[string]string{labelHolds: "values", labelTarget: v.target, labelSecret: hash(ref(v.id))},
	}
}

// get returns v as it is on the hub, or as it was given if it is not there.
func (s store) get(ctx context.Context, v version) (version, values, error) {
	var secret corev1.Secret
	if err := s.hub.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: v.name}, &secret); err != nil {
		return v, nil, s.failed("read", v.id, client.IgnoreNotFound(err))
	}
	live := versionOf(&secret)
	live.target, live.id = v.target, v.id
	return live, secret.Data, nil
}

func (s store) create(ctx context.Context, v version, content values) (version, error) {
	secret, err := s.createSecret(ctx, s.meta(v), content)
	if err != nil {
		return v, s.failed("store", v.id, err)
	}
	return versionOf(secret), nil
}

// stamp writes the times of a stored version.
func (s store) stamp(ctx context.Context, v version) (version, error) {
	before := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: v.name, ResourceVersion: v.resourceVersion}}
	after := &corev1.Secret{ObjectMeta: s.meta(v)}
	after.ResourceVersion = v.resourceVersion
	err := s.hub.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	return versionOf(after), s.failed("approve", v.id, err)
}

// delete fails if the version has changed, because another process may have approved it.
func (s store) delete(ctx context.Context, v version) error {
	err := s.hub.Delete(ctx, &corev1.Secret{ObjectMeta: s.meta(v)}, client.Preconditions{ResourceVersion: &v.resourceVersion})
	return s.failed("delete", v.id, client.IgnoreNotFound(err))
}

// list returns all of a target's versions, and fetches no value.
func (s store) list(ctx context.Context, target string) ([]version, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := s.hub.List(ctx, &list, client.InNamespace(s.namespace), client.MatchingLabels{labelHolds: "values", labelTarget: target}); err != nil {
		return nil, fmt.Errorf("cannot list the Secrets in the hub's namespace %s: %w", s.namespace, err)
	}
	versions := make([]version, len(list.Items))
	for i := range list.Items {
		versions[i] = versionOf(&list.Items[i])
	}
	return versions, nil
}

// allValues returns the values of every version of a Secret.
func (s store) allValues(ctx context.Context, target string, id inventory.ID) (values, error) {
	var list corev1.SecretList
	if err := s.hub.List(ctx, &list, client.InNamespace(s.namespace), client.MatchingLabels{labelTarget: target, labelSecret: hash(ref(id))}); err != nil {
		return nil, s.failed("read", id, err)
	}
	all := values{}
	for _, secret := range list.Items {
		maps.Copy(all, secret.Data)
	}
	return all, nil
}

func (s store) failed(verb string, id inventory.ID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: cannot %s its values in the hub's namespace %s: %w", id, verb, s.namespace, err)
}
