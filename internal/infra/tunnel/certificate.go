package tunnel

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
)

// certificates gives the gateway its certificate, and agents what verifies that.
type certificates interface {
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	authority(context.Context) (pem string, err error)
	Start(context.Context) error
}

// given are the certificates in a directory, which somebody else renews.
type given struct {
	*certwatcher.CertWatcher
	dir string
}

func watchDirectory(dir string) (given, error) {
	watcher, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	return given{watcher, dir}, err
}

func (g given) authority(context.Context) (string, error) {
	pem, err := os.ReadFile(filepath.Join(g.dir, "ca.crt"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(pem), err
}

const (
	// AuthoritySecret has the authority that signs the gateway's own certificates.
	AuthoritySecret = "syncset-agent-ca"
	// Every join file holds the authority, so it is made to outlast them.
	authorityLife = 100 * 365 * 24 * time.Hour
	leafLife      = 30 * 24 * time.Hour
	// clockSkew is how far an agent's clock may be behind.
	clockSkew = 24 * time.Hour
	// rereadAuthority is how soon one that was restored from a backup takes effect.
	rereadAuthority = 30 * time.Second
)

// issuer makes its own certificate, under an authority that all replicas share through a Secret.
type issuer struct {
	client client.Client
	host   string
	now    func() time.Time
	// replaced is told when another authority takes the place of the first.
	replaced func()

	// loading is held while ca is read from the hub, which no caller of the gateway waits for.
	loading sync.Mutex
	ca      atomic.Pointer[tls.Certificate]

	mu   sync.Mutex
	leaf *tls.Certificate
}

// Start follows the Secret. Whoever leads the hub reports why that fails.
func (i *issuer) Start(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) { return i.load(ctx) == nil, nil })
	_ = wait.PollUntilContextCancel(ctx, rereadAuthority, false, func(ctx context.Context) (bool, error) { _ = i.load(ctx); return false, nil })
	return nil
}

func (i *issuer) authority(ctx context.Context) (string, error) {
	if i.ca.Load() == nil {
		if err := i.load(ctx); err != nil {
			return "", err
		}
	}
	pem, err := cert.EncodeCertificates(i.ca.Load().Leaf)
	return string(pem), err
}

// GetCertificate renews the certificate when half of its life is over.
func (i *issuer) GetCertificate(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.leaf != nil && i.leaf.Leaf.NotAfter.Sub(i.now()) > leafLife/2 {
		return i.leaf, nil
	}
	if i.ca.Load() == nil {
		return nil, errors.New("the agents' authority has not been read yet")
	}
	template := &x509.Certificate{KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	if ip := net.ParseIP(i.host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{i.host}
	}
	i.leaf, err = i.issue(template, leafLife)
	return i.leaf, err
}

// issue signs with the authority, or makes that if there is none.
func (i *issuer) issue(template *x509.Certificate, life time.Duration) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = i.now().Add(-clockSkew), i.now().Add(life)
	parent, signer := template, crypto.PrivateKey(key)
	if ca := i.ca.Load(); ca != nil {
		parent, signer = ca.Leaf, ca.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// load reads the authority. Of replicas that find none, the first to store its own wins.
func (i *issuer) load(ctx context.Context) error {
	i.loading.Lock()
	defer i.loading.Unlock()
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	secret := ownSecret(AuthoritySecret)
	err := i.client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if apierrors.IsNotFound(err) {
		err = i.create(ctx, secret)
	}
	if apierrors.IsAlreadyExists(err) {
		err = i.client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	}
	if err != nil {
		return fmt.Errorf("the agents' authority in Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	ca, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return fmt.Errorf("the agents' authority in Secret %s/%s: %w; restore it from a backup", secret.Namespace, secret.Name, err)
	}
	if i.use(&ca) {
		i.replaced()
	}
	return nil
}

func (i *issuer) use(ca *tls.Certificate) (replaced bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	old := i.ca.Swap(ca)
	if replaced = old != nil && !old.Leaf.Equal(ca.Leaf); replaced {
		i.leaf = nil
	}
	return replaced
}

// create stores the authority that the agents know already, if there is one.
func (i *issuer) create(ctx context.Context, secret *corev1.Secret) (err error) {
	ca := i.ca.Load()
	if ca != nil {
		log.FromContext(ctx).Info("Storing the agents' authority again; to replace it, delete it while no controller runs", "secret", AuthoritySecret)
	} else {
		template := &x509.Certificate{Subject: pkix.Name{CommonName: "SyncSet agents"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
		if ca, err = i.issue(template, authorityLife); err != nil {
			return err
		}
	}
	certPEM, certErr := cert.EncodeCertificates(ca.Leaf)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(ca.PrivateKey)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: certPEM, corev1.TLSPrivateKeyKey: keyPEM}
	return i.client.Create(ctx, secret)
}

// ownSecret never leaves the hub.
func ownSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name, Labels: map[string]string{v1alpha1.LabelCredential: "true"}}}
}
