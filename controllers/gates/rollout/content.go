package rollout

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

// content is a digest of some objects, in whatever order they are added.
type content sets.Set[string]

func (c content) add(digest string) { c[digest] = sets.Empty{} }

// String is short, since people compare it by eye. An entry's digest covers its name.
func (c content) String() string {
	if len(c) == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(sets.List(sets.Set[string](c)), ",")))
	return hex.EncodeToString(sum[:6])
}

// revision is the same for as long as the group's content is, whichever targets come and go.
func (r *rolling) revision() string {
	all := content{"": {}} // a group that has lost its last source has a revision too
	for _, p := range r.members {
		for _, o := range p.Outputs {
			if o.Set == r.set && o.Entry != nil {
				all.add(r.keyed(o.ID, o.Entry.Source, o.Entry.Digest()))
			}
		}
	}
	return all.String()
}

// ownKey stands in while the hub's cannot be had. Rollouts go on then, but a restart looks like a change.
var ownKey = []byte(rand.Text())

// keyed returns a copy's digest in a form that can be published: that of a Secret could be tested against guesses at its values.
func (r *rolling) keyed(id inventory.ID, source inventory.Source, digest string) string {
	if !redact.Covers(id) && !redact.Covers(source.ID) {
		return digest
	}
	key, err := r.Key()
	if err != nil {
		key, r.keyUnread = ownKey, r.keyUnread || errors.Is(err, plan.ErrKeyUnread)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(digest))
	return string(mac.Sum(nil))
}
