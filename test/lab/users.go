package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Users has the group of each user that all of kcp knows. None but sam has any rights to begin with.
var Users = map[string]string{"syncset": "controllers", "olga": "operators", "alice": "consumers", "bob": "consumers", "sam": "system:masters"}

// As returns a kcp endpoint with the credentials of one of [Users].
func (l *Lab) As(user string, e Endpoint) (Endpoint, error) {
	if e.Token = l.Tokens[user]; e.Token == "" {
		return e, fmt.Errorf("this kcp has no user %s; if `make serve` started it, start that again", user)
	}
	return e, nil
}

// writeUsers gives each user a token, and writes them after any further lines for a server to read.
func (l *Lab) writeUsers(path string, lines ...string) error {
	l.Tokens = map[string]string{}
	for user := range Users {
		l.Tokens[user] = rand.Text()
		lines = append(lines, strings.Join([]string{l.Tokens[user], user, user, Users[user]}, ","))
	}
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// WriteClientCertificate writes one that is signed by itself, so that it also serves as its CA.
func WriteClientCertificate(name, certPath, keyPath string, groups ...string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name, Organization: groups}, key)
	if err != nil {
		return err
	}
	certPEM, certErr := cert.EncodeCertificates(signed)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return errors.Join(certErr, keyErr, cert.WriteCert(certPath, certPEM), keyutil.WriteKey(keyPath, keyPEM))
}
