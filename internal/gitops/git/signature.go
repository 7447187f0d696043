package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/core/problem"
)

const (
	keySigning           = "signingKey"
	keySigningPassphrase = "signingKeyPassphrase"

	signatureHeader    = "gpgsig "
	signatureNamespace = "git"
)

// SigningKey returns the key for our commits, which is nil if the Secret has none.
func (r Remote) SigningKey() (ssh.Signer, error) {
	if len(r.Credentials[keySigning]) == 0 {
		return nil, nil //nolint:nilnil // signing is optional
	}
	return r.privateKey(keySigning, keySigningPassphrase)
}

func sign(commit []byte, key ssh.Signer) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(commit), key, sshsig.HashSHA512, signatureNamespace)
	if err != nil {
		return nil, problem.New(ReasonInvalidSettings, "%s in the Secret cannot sign: %v", keySigning, err).WithHint("use an Ed25519, ECDSA or RSA key")
	}
	headers, message, _ := bytes.Cut(commit, []byte("\n\n"))
	folded := bytes.ReplaceAll(bytes.TrimSpace(sshsig.Armor(signature)), []byte("\n"), []byte("\n "))
	return fmt.Appendf(nil, "%s\n%s%s\n\n%s", headers, signatureHeader, folded, message), nil
}

// unsign parts a commit into its signature and the very bytes that were signed.
func unsign(commit []byte) (signed, signature []byte) {
	inHeaders, inSignature := true, false
	for line := range bytes.Lines(commit) {
		inHeaders = inHeaders && line[0] != '\n'
		if rest, begins := bytes.CutPrefix(line, []byte(signatureHeader)); inHeaders && begins {
			signature, inSignature = append(signature, rest...), true
		} else if inSignature = inSignature && line[0] == ' '; inSignature {
			signature = append(signature, line[1:]...)
		} else {
			signed = append(signed, line...)
		}
	}
	return signed, signature
}

// Keyring is public keys that may sign commits.
type Keyring struct {
	ssh []ssh.PublicKey
	pgp openpgp.EntityList
}

// Add takes in an armored OpenPGP block, or lines of authorized_keys.
func (k *Keyring) Add(key string) error {
	if strings.Contains(key, "PRIVATE KEY") {
		return errors.New("it is a private key")
	}
	if strings.Contains(key, "BEGIN PGP") {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key))
		k.pgp = append(k.pgp, entities...)
		return err
	}
	for rest := []byte(key); ; {
		public, _, _, more, err := ssh.ParseAuthorizedKey(rest)
		if err != nil {
			return errors.New("it is neither an SSH nor an OpenPGP public key")
		}
		if k.ssh, rest = append(k.ssh, public), bytes.TrimSpace(more); len(rest) == 0 {
			return nil
		}
	}
}

// SignedBy reports whether one of the keys has signed a commit.
func (r *Repository) SignedBy(commit Hash, keys Keyring) (bool, error) {
	encoded, err := r.load(plumbing.CommitObject, commit)
	if err != nil {
		return false, fmt.Errorf("commit %s: %w", commit, err)
	}
	content, err := encoded.Reader()
	if err != nil {
		return false, fmt.Errorf("commit %s: %w", commit, err)
	}
	defer content.Close()
	raw, err := io.ReadAll(content)
	if err != nil {
		return false, fmt.Errorf("commit %s: %w", commit, err)
	}
	signed, armored := unsign(raw)
	if signature, err := sshsig.Unarmor(armored); err == nil {
		return slices.ContainsFunc(keys.ssh, func(key ssh.PublicKey) bool {
			return sshsig.Verify(bytes.NewReader(signed), signature, key, signature.HashAlgorithm, signatureNamespace) == nil
		}), nil
	}
	_, err = openpgp.CheckArmoredDetachedSignature(keys.pgp, bytes.NewReader(signed), bytes.NewReader(armored), nil)
	return err == nil, nil
}
