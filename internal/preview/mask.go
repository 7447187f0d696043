package preview

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/vault"
	"syncset.dev/syncset/inventory"
)

// blankDigest stands where git has a digest that only the hub's key can make.
const blankDigest = "hmac-sha256:00000000000000000000000000000000"

var digest = regexp.MustCompile(`hmac-sha256:[0-9a-f]{32}`)

// mask hides just what the vault keeps out of git, under a key that ends with the process.
type mask struct{ vault.Mask }

func newMask() mask { return mask{vault.NewMask()} }

// file returns an entry's file, which is the same at each run.
func (m mask) file(entry *inventory.Entry) ([]byte, error) {
	if !vault.Covers(entry.ID()) {
		return entry.File()
	}
	sealed, err := m.Seal(entry)
	if err != nil {
		return nil, err
	}
	data, err := sealed.File()
	return digest.ReplaceAll(data, []byte(blankDigest)), err
}

// object returns obj with digests, which are equal only where the key and the value are.
func (m mask) object(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	content, err := inventory.NewContent(obj)
	if err != nil {
		return nil, err
	}
	sealed, err := m.Seal(&inventory.Entry{Content: content})
	if err != nil {
		return nil, err
	}
	return sealed.Object(), nil
}
