package git_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/go-git/go-git/v5/plumbing"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

func (w *world) signingKey() (ssh.Signer, string) {
	key, err := lab.NewSSHKey()
	w.must(err)
	signer, err := git.Remote{Credentials: map[string][]byte{"signingKey": key.Identity}}.SigningKey()
	w.must(err)
	return signer, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func (w *world) keyring(keys ...string) (keyring git.Keyring) {
	for _, key := range keys {
		w.must(keyring.Add(key))
	}
	return keyring
}

// forge stores a commit as it is written, and fetches it.
func (w *world) forge(raw string) git.Hash {
	file := filepath.Join(w.t.TempDir(), "commit")
	w.must(os.WriteFile(file, []byte(raw), 0o600))
	hash := w.git("hash-object", "-w", "-t", "commit", file)
	w.git("branch", "--force", "forged", hash)
	w.fetch()
	return plumbing.NewHash(hash)
}

func TestAnSSHSignatureCoversTheCommit(t *testing.T) {
	w := newWorld(t, "https")
	w.git("config", "receive.fsckObjects", "true")
	key, public := w.signingKey()
	_, stranger := w.signingKey()
	unsigned := w.advance(none, files{"a": "1"})
	signed, err := w.repo.Commit(unsigned, nil, git.Author{Key: key}, "Approve\n\ngpgsig in the message\n")
	w.must(err)
	w.must(w.push("main", unsigned, signed))
	altered := w.forge(strings.Replace(w.git("cat-file", "commit", "main"), "Approve", "Altered", 1) + "\n")

	w.Expect(w.repo.SignedBy(signed, w.keyring(stranger, "  "+strings.ReplaceAll(stranger+public, "\n", " rita\r\n")))).To(BeTrue())
	w.Expect(w.repo.SignedBy(signed, w.keyring(stranger))).To(BeFalse())
	w.Expect(w.repo.SignedBy(unsigned, w.keyring(public))).To(BeFalse())
	w.Expect(w.repo.SignedBy(altered, w.keyring(public))).To(BeFalse())
}

func TestAnOpenPGPSignatureCoversTheCommit(t *testing.T) {
	w := newWorld(t, "https")
	newKey := func() (*openpgp.Entity, string) {
		entity, err := openpgp.NewEntity("Forge", "", "forge@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
		w.must(err)
		var public bytes.Buffer
		block, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
		w.must(err)
		w.must(entity.Serialize(block))
		w.must(block.Close())
		return entity, public.String()
	}
	key, public := newKey()
	_, stranger := newKey()
	w.advance(none, files{"a": "1"})
	raw := w.git("cat-file", "commit", "main") + "\n"
	var signature bytes.Buffer
	w.must(openpgp.ArmoredDetachSign(&signature, key, strings.NewReader(raw), nil))
	raw = strings.Replace(raw, "\n\n", "\ngpgsig "+strings.ReplaceAll(signature.String(), "\n", "\n ")+"\n\n", 1)
	signed, altered := w.forge(raw), w.forge(raw+"More\n")

	w.Expect(w.repo.SignedBy(signed, w.keyring(stranger, public))).To(BeTrue())
	w.Expect(w.repo.SignedBy(signed, w.keyring(stranger))).To(BeFalse())
	w.Expect(w.repo.SignedBy(altered, w.keyring(public))).To(BeFalse())
}

func TestAKeyringTakesOnlyPublicKeys(t *testing.T) {
	key, err := lab.NewSSHKey()
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(new(git.Keyring).Add(string(key.Identity))).To(MatchError("it is a private key"))
	g.Expect(new(git.Keyring).Add("SHA256:fingerprint")).To(MatchError(ContainSubstring("neither")))
}
