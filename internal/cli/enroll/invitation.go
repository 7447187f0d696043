package enroll

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/tunnel"
)

const (
	// entrancePatience lets a controller that has just started publish its entrance.
	entrancePatience = 5 * time.Second

	annotationInstallation = "syncset.dev/installation"
)

func (h *Hub) entrance(ctx context.Context) (tunnel.Entrance, error) {
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: tunnel.EntranceSecret}
	err := wait.PollUntilContextTimeout(ctx, interval, entrancePatience, true, func(context.Context) (bool, error) {
		return h.find(ctx, "secrets", key, &secret)
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return tunnel.Entrance{}, fmt.Errorf("the hub takes no agents, since it has no Secret %s; run the controller with --agent-bind-address and --agent-url", key)
	} else if err != nil {
		return tunnel.Entrance{}, fmt.Errorf("reading Secret %s on the hub: %w", key, err)
	}
	return tunnel.EntranceIn(&secret), nil
}

// verifier is the Secret on the hub that verifies a target's agent. It may not exist yet.
type verifier struct{ corev1.Secret }

func (h *Hub) verifier(ctx context.Context, name string) (*verifier, error) {
	ref := v1alpha1.AgentSecret(name)
	v := &verifier{corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}}
	_, err := h.find(ctx, "secrets", client.ObjectKeyFromObject(v), &v.Secret)
	return v, err
}

// String hides that of the Secret, which prints its data.
func (v *verifier) String() string { return "Secret " + v.Namespace + "/" + v.Name }

func (v *verifier) exists() bool { return v.UID != "" }

// installation is empty unless manifests were printed.
func (v *verifier) installation() (in installation) {
	if json.Unmarshal([]byte(v.Annotations[annotationInstallation]), &in) != nil {
		return installation{}
	}
	return in
}

func (v *verifier) remember(in installation) {
	text, _ := json.Marshal(in) // it has only strings and a bool
	metav1.SetMetaDataAnnotation(&v.ObjectMeta, annotationInstallation, string(text))
}

// invitation is a join that the hub does not know yet.
type invitation struct {
	tunnel.Join
	expires  time.Time
	verifier *verifier
	asRead   *corev1.Secret
}

// invite changes nothing on the hub. The target may be nil.
func (h *Hub) invite(ctx context.Context, name string, target *v1alpha1.SyncTarget, ttl time.Duration) (*invitation, error) {
	entrance, err := h.entrance(ctx)
	if err != nil {
		return nil, err
	}
	v, err := h.verifier(ctx, name)
	if err != nil {
		return nil, err
	}
	i := &invitation{expires: time.Now().Add(ttl), verifier: v, asRead: v.DeepCopy()}
	if target == nil || target.Spec.Agent == nil {
		v.Data = nil // the key of an agent that was dismissed must not come back to life
	}
	i.Join = tunnel.Invite(&v.Secret, entrance, name, i.expires)
	metav1.SetMetaDataLabel(&v.ObjectMeta, v1alpha1.LabelCredential, "true")
	return i, nil
}

// record patches, so that it keeps the key of an agent that has joined meanwhile.
func (h *Hub) record(ctx context.Context, i *invitation) (err error) {
	if v := i.verifier; v.exists() {
		err = h.client.Patch(ctx, &v.Secret, client.MergeFrom(i.asRead))
	} else {
		err = h.client.Create(ctx, &v.Secret)
	}
	if err != nil {
		return fmt.Errorf("writing %s on the hub: %w", i.verifier, err)
	}
	h.say("%s verifies a join token that works once, until %s", i.verifier, i.expires.UTC().Format(time.RFC3339))
	return nil
}

func printAfter(out io.Writer, text []byte, commit func() error) error {
	if err := commit(); err != nil {
		return err
	}
	if _, err := out.Write(text); err != nil {
		return fmt.Errorf("printing the manifests: %w; run this again", err)
	}
	return nil
}

// writeAround runs commit only if the file can be written, and replaces the file only if commit succeeds:
// a running agent reads it again at any time.
func writeAround(file string, content []byte, commit func() error) error {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--join-file: %s is not a regular file; name one", file)
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".join-")
	if err == nil {
		defer os.Remove(draft.Name())
		_, err = draft.Write(content)
		err = errors.Join(err, draft.Close())
	}
	if err != nil {
		return fmt.Errorf("--join-file: %s cannot be written, so the hub is unchanged: %w", file, err)
	}
	if err := commit(); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), file); err != nil {
		return fmt.Errorf("--join-file: %w; run this again with another file", err)
	}
	return nil
}
