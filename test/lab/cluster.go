package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// startEtcd starts the one etcd that all clusters share.
func (l *Lab) startEtcd(ctx context.Context) error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	dir, err := l.dataDir("etcd")
	if err != nil {
		return err
	}
	client := "http://" + net.JoinHostPort(loopback, ports[0])
	l.Etcd = client
	peer := "http://" + net.JoinHostPort(loopback, ports[1])
	healthy := func(ctx context.Context) error {
		_, err := get(ctx, http.DefaultClient, client+"/health")
		return err
	}
	return l.run(ctx, "etcd", healthy, nil, filepath.Join(l.Binaries.Kubernetes, "etcd"),
		"--data-dir="+dir,
		"--listen-client-urls="+client,
		"--advertise-client-urls="+client,
		"--listen-peer-urls="+peer,
		"--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer,
		"--unsafe-no-fsync",
	)
}

// cluster describes one cluster to start.
type cluster struct {
	name  string
	index int
	bare  bool
}

// The files that writeCredentials puts in a cluster's directory.
const (
	certFile    = "serving.crt"
	keyFile     = "serving.key"
	signingFile = "serviceaccounts.key"
	tokensFile  = "tokens.csv"
)

func (l *Lab) startCluster(ctx context.Context, c cluster) error {
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	dir, err := l.dataDir(c.name)
	if err != nil {
		return err
	}
	e := Endpoint{Name: c.name, URL: "https://" + net.JoinHostPort(loopback, ports[0]), Token: rand.Text()}
	if e.CA, err = writeCredentials(dir, e.Token); err != nil {
		return err
	}
	if err := e.WriteKubeconfig(l.Kubeconfig(c.name)); err != nil {
		return err
	}

	ready := func(ctx context.Context) error {
		if err := e.serves("/readyz")(ctx); err != nil {
			return err
		}
		// A cluster's identity is this namespace, which comes a moment after readiness.
		return e.serves("/api/v1/namespaces/kube-system")(ctx)
	}
	err = l.run(ctx, c.name+"-apiserver", ready, nil, filepath.Join(l.Binaries.Kubernetes, "kube-apiserver"), append([]string{
		"--etcd-servers=" + l.Etcd,
		"--etcd-prefix=/" + c.name,
		// Compaction is for the whole etcd, and would expire the other clusters' watches.
		"--etcd-compaction-interval=0",
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		"--secure-port=" + ports[0],
		"--tls-cert-file=" + filepath.Join(dir, certFile),
		"--tls-private-key-file=" + filepath.Join(dir, keyFile),
		"--token-auth-file=" + filepath.Join(dir, tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + e.URL,
		"--service-account-key-file=" + filepath.Join(dir, signingFile),
		"--service-account-signing-key-file=" + filepath.Join(dir, signingFile),
		// With ranges of their own, an address that travels between clusters is refused.
		fmt.Sprintf("--service-cluster-ip-range=10.%d.0.0/16", 100+c.index),
		"--enable-priority-and-fairness=false",
	}, l.apiServerFlags...)...)
	if err != nil {
		return err
	}
	l.mu.Lock()
	l.Clusters[c.name] = e
	l.mu.Unlock()
	if c.bare {
		return nil
	}
	return l.startControllers(ctx, e, dir)
}

func (l *Lab) startControllers(ctx context.Context, e Endpoint, dir string) error {
	stop, err := startKubelet(e)
	if err != nil {
		return err
	}
	l.onStop(stop)

	// It serves no port, so its first piece of work is the sign that it runs.
	working := e.serves("/api/v1/namespaces/default/serviceaccounts/default")
	return l.run(ctx, e.Name+"-controller-manager", working, nil, filepath.Join(l.Binaries.Kubernetes, "kube-controller-manager"),
		"--kubeconfig="+l.Kubeconfig(e.Name),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		"--root-ca-file="+filepath.Join(dir, certFile),
		"--service-account-private-key-file="+filepath.Join(dir, signingFile),
		// It creates this directory, by default under /usr.
		"--flex-volume-plugin-dir="+filepath.Join(dir, "volume-plugins"),
	)
}

// writeCredentials returns the certificates that verify the server.
func writeCredentials(dir, token string) ([]byte, error) {
	certs, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return nil, err
	}
	signing, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	for name, data := range map[string][]byte{
		certFile:    certs,
		keyFile:     key,
		signingFile: signing,
		tokensFile:  []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	return certs, nil
}
