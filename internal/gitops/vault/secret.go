package vault

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

// digestPrefix is not base64, so a server refuses a sealed file's data if someone applies it by hand.
const digestPrefix = "hmac-sha256:"

var sealedValue = regexp.MustCompile(`^` + digestPrefix + `[0-9a-f]{32}$`)

// revealing lists the annotations in which other tools repeat a Secret's values, or a plain hash of them.
var revealing = []string{
	corev1.LastAppliedConfigAnnotation,
	"banzaicloud.com/last-applied",
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff-md5",
	"objectset.rio.cattle.io/applied",
	"openshift.io/token-secret.value",
	"reconcile.external-secrets.io/data-hash",
}

// secret is a private copy of an entry's object, with the places in it that hold values.
type secret struct {
	from   *inventory.Entry
	object *unstructured.Unstructured
	slots  []slot
}

// slot is one place for a value. Its text is what the entry had there: the value or its digest.
type slot struct {
	id               inventory.ID
	field, key, text string
	parent           map[string]any
}

func (s slot) set(text string) { s.parent[s.key] = text }

func (s slot) String() string { return fmt.Sprintf("%s: key %.253q of %s", s.id, s.key, s.field) }

// shapeError says that an entry has something other than text where values belong.
type shapeError struct{ error }

func secretOf(entry *inventory.Entry) (*secret, error) {
	if !Covers(entry.ID()) {
		return &secret{from: entry}, nil
	}
	object := entry.Object()
	slots, err := slotsOf(object)
	return &secret{from: entry, object: object, slots: slots}, err
}

// Replace returns a copy of a Secret in which each value that Seal would hide is what change makes of it.
func Replace(secret *unstructured.Unstructured, change func(string) string) (*unstructured.Unstructured, error) {
	secret = secret.DeepCopy()
	slots, err := slotsOf(secret)
	for _, slot := range slots {
		slot.set(change(slot.text))
	}
	return secret, err
}

func slotsOf(object *unstructured.Unstructured) ([]slot, error) {
	var slots []slot
	id := inventory.IDOf(object)
	for _, field := range []string{"data", "stringData", "metadata.annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...)
		pairs, isMap := value.(map[string]any)
		if !isMap && value != nil {
			return nil, shapeError{fmt.Errorf("%s: %s is not a mapping; set its keys on the source", id, field)}
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if pairs[key] == nil || field == "metadata.annotations" && !slices.Contains(revealing, key) {
				continue
			}
			text, isText := pairs[key].(string)
			slot := slot{id: id, field: field, key: key, text: text, parent: pairs}
			if !isText {
				return nil, shapeError{fmt.Errorf("%s is not a string; set it to one on the source", slot)}
			}
			slots = append(slots, slot)
		}
	}
	return slots, nil
}

func (s *secret) seal(key digestKey) (*inventory.Entry, error) {
	for _, slot := range s.slots {
		slot.set(digestPrefix + key.digest(slot, slot.text))
	}
	return s.entry()
}

// entry returns the entry with what has been set in the slots.
func (s *secret) entry() (*inventory.Entry, error) {
	if len(s.slots) == 0 {
		return s.from, nil
	}
	content, err := inventory.NewContent(s.object)
	if err != nil {
		return nil, err
	}
	entry := *s.from
	entry.Content = content
	return &entry, nil
}

// digests returns those of a sealed secret.
func (s *secret) digests() ([]string, error) {
	var digests []string
	for _, slot := range s.slots {
		if !sealedValue.MatchString(slot.text) {
			return nil, fmt.Errorf("%s is not a digest, so %w; set a new value on the source and merge its proposal, and treat one that was committed as leaked", slot, ErrUnknown)
		}
		digests = append(digests, slot.digest())
	}
	return digests, nil
}

func (s slot) digest() string { return strings.TrimPrefix(s.text, digestPrefix) }

// fill replaces a sealed secret's digests with the values that match them, and returns those.
func (s *secret) fill(key digestKey, known values) (values, error) {
	used := values{}
	for _, slot := range s.slots {
		packed, found := known[slot.digest()]
		readings := unpack(packed)
		i := slices.IndexFunc(readings, func(text string) bool { return key.digest(slot, text) == slot.digest() })
		if !found || i < 0 {
			return nil, fmt.Errorf("%s: %w, as it keeps only the last %d approved and %[3]d proposed versions; set the value on the source and merge its proposal", slot, ErrUnknown, keptVersions)
		}
		slot.set(readings[i])
		used[slot.digest()] = packed
	}
	if used.size() > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s: %w, as its keys together exceed the 1 MiB that a Secret can hold; remove one from the file", s.from.ID(), ErrUnknown)
	}
	return used, nil
}

// digestKey makes digests that cannot be tested against guesses without it.
type digestKey []byte

// digest covers the value's place, so that equal values do not look equal, and so that a digest
// which is pasted into another file does not bring its value along.
func (k digestKey) digest(at slot, text string) string {
	mac := hmac.New(sha256.New, k)
	for _, part := range []string{at.id.Namespace, at.id.Name, at.field, at.key, text} {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// values holds packed values by their digests.
type values map[string][]byte

func (v values) size() (bytes int) {
	for _, value := range v {
		bytes += len(value)
	}
	return bytes
}

// pack undoes base64 where that loses nothing, or the values of a full Secret would not fit into another.
func pack(text string) []byte {
	if raw, err := base64.StdEncoding.DecodeString(text); err == nil && base64.StdEncoding.EncodeToString(raw) == text {
		return raw
	}
	return []byte(text)
}

// unpack returns the texts that pack may have been given. The digest tells which it was.
func unpack(packed []byte) []string {
	return []string{base64.StdEncoding.EncodeToString(packed), string(packed)}
}
