package e2e

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A mounted cluster", Ordered, ContinueOnFailure, func() {
	var (
		provider            *Provider
		cluster             *API
		alices, bobs        *Tenant
		alice               Caller
		mounted             lab.Endpoint
		proxy, direct       string
		prefix, settings    string
		frontProxy, another tls.Certificate
		mount               = Mounts.New("eu-1")
	)
	kubectl := func(user string) lab.CLI {
		return must(lab.NewKubectl(tempDir(), must(servers.As(user, mounted)), servers.Binaries))
	}
	// tokenIn returns that of a ServiceAccount which is an administrator of the workspace.
	tokenIn := func(ctx context.Context, workspace *Tenant) Caller {
		must(workspace.Kubectl().Run(ctx, "create", "serviceaccount", "robot"))
		must(workspace.Kubectl().Run(ctx, "create", "clusterrolebinding", "robot", "--clusterrole=cluster-admin", "--serviceaccount=default:robot"))
		return Caller{Token: strings.TrimSpace(must(workspace.Kubectl().Run(ctx, "create", "token", "robot")))}
	}
	// watch returns a channel that is closed when a new watch through kcp ends.
	watch := func(ctx context.Context) <-chan struct{} {
		resp := must(alice.Open(ctx, mounted.URL+"/api/v1/namespaces/"+ns+"/configmaps?watch=true&resourceVersion=0"))
		Expect(bufio.NewReader(resp.Body).ReadString('\n')).To(ContainSubstring(`"ADDED"`))
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer resp.Body.Close()
			_, _ = io.Copy(io.Discard, resp.Body)
		}()
		return ended
	}

	BeforeAll(func(ctx SpecContext) {
		dir := tempDir()
		certificate := func(name string) tls.Certificate {
			cert, key := filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key")
			Expect(lab.WriteClientCertificate("kcp-front-proxy", cert, key)).To(Succeed())
			return must(tls.LoadX509KeyPair(cert, key))
		}
		frontProxy, another = certificate("front"), certificate("another")

		workspaces := NewTenants(ctx, "operators", "alice", "bob")
		alices, bobs = workspaces[1].GiveTo(ctx, "alice"), workspaces[2].GiveTo(ctx, "bob")
		provider, cluster = NewProvider(ctx), NewAPI(servers.Clusters["bare"])
		var flags []string
		flags, proxy = MountFlags()
		provider.Start(ctx, append(flags, "--leader-elect", "-v=6",
			"--mount-front-proxy-ca="+filepath.Join(dir, "front.crt"), "--mount-front-proxy-name=kcp-front-proxy")...)
		hub = provider.BindHub(ctx, workspaces[0].GiveTo(ctx, "olga"), cluster)
		provider.BindMounts(ctx, alices)
		provider.BindMounts(ctx, bobs)

		alice, mounted, prefix = Caller{Token: servers.Tokens["alice"]}, alices.Endpoint, "kcp:"+alices.Path()+"#"
		mounted.URL += ":eu-1"
		direct, settings = proxy+"/mounts/"+alices.ID+"/eu-1", "/api/v1/namespaces/"+ns+"/configmaps/settings"
		cluster.Apply(ctx, ConfigMap("settings", "color", "blue"))
		must(cluster.Kubectl().Run(ctx, "-n", ns, "create", "rolebinding", "mount", "--clusterrole=cluster-admin",
			"--user="+prefix+"alice", "--user="+prefix+"system:serviceaccount:default:robot"))
	})

	It("is not Ready until its SyncTarget lists the workspace, and then answers", func(ctx SpecContext) {
		hub.Grant(ctx, cluster, bobs.Path())
		Eventually(ctx, func() error {
			return errorOf(alices.CLI().Run(ctx, "mount", hub.Path()+":bare", "--name=eu-1", "--timeout=3s"))
		}).Should(MatchError(ContainSubstring("Mount eu-1 is not Ready")))
		Eventually(alices.Object(mount)).Should(SatisfyAll(BeUnready("NotGranted", alices.Path(), "spec.mounts"), HaveValueAt("status.phase", "Initializing")))
		Eventually(ctx, alice.Code).WithArguments(direct + settings).Should(Equal(http.StatusForbidden))

		hub.Grant(ctx, cluster, alices.Path())

		for range 2 {
			Expect(alices.CLI().Run(ctx, "mount", hub.Path()+":bare", "--name=eu-1")).To(
				SatisfyAll(ContainSubstring("knows you as "+prefix+"alice"), ContainSubstring(mounted.URL)))
		}
		Expect(alices.Object(mount)()).To(SatisfyAll(BeReady(), HaveValueAt("status.phase", "Ready"), HaveValueAt("status.URL", direct)))
	})

	It("takes kubectl's get, apply and watch as the consumer, and the cluster's RBAC decides", func(ctx SpecContext) {
		watching, events := kubectl("alice").Command(ctx, "-n", ns, "get", "configmaps", "--watch", "-o", "name"), gbytes.NewBuffer()
		watching.Stdout = events
		Expect(watching.Start()).To(Succeed())
		DeferCleanup(func() { _, _ = watching.Process.Kill(), watching.Wait() })
		Eventually(events).Should(gbytes.Say("configmap/settings"))

		must(kubectl("alice").WithStdin(asJSON(ConfigMap("hers", "a", "b").Object)).Run(ctx, "apply", "-f", "-"))

		Eventually(events).Should(gbytes.Say("configmap/hers"))
		Expect(cluster.Object(ConfigMap("hers"))()).To(HaveValueAt("data.a", "b"))
		_, err := kubectl("alice").Run(ctx, "-n", "kube-system", "get", "secrets")
		Expect(err).To(MatchError(ContainSubstring(`User "%salice" cannot list`, prefix)))
	})

	It("takes kubectl's logs and exec", func(ctx SpecContext) {
		port := lab.NewNode()
		DeferCleanup(port.Close)
		runPod(ctx, cluster, port)

		Expect(kubectl("alice").Run(ctx, "-n", ns, "logs", "web")).To(Equal("the log of web\n"))
		expectExec(ctx, kubectl("alice"))
	})

	It("refuses anonymous requests, bad tokens and claimed identities, before the cluster hears of them", func(ctx SpecContext) {
		cluster.Gate.Reset()
		for _, url := range []string{mounted.URL + settings, direct + settings} {
			for _, caller := range []Caller{{}, {Token: "wrong"}, Caller{}.With("X-Remote-User", "alice")} {
				Expect(caller.Code(ctx, url)).To(Equal(http.StatusUnauthorized))
			}
			for _, header := range []string{"X-Remote-User", "X-Remote-Group", "X-Remote-Extra-Scopes", "Impersonate-User", "Impersonate-Group", "impersonate-uid"} {
				Expect(alice.With(header, "system:masters").Code(ctx, url)).To(Equal(http.StatusForbidden), header)
			}
			Expect(alice.With("Sec-WebSocket-Protocol", "v5.channel.k8s.io, base64url.bearer.authorization.k8s.io.YQ").Code(ctx, url)).To(Equal(http.StatusForbidden))
		}
		Expect(cluster.Requests()()).To(BeEmpty())
	})

	It("lets no header take the consumer's identity off a request", func(ctx SpecContext) {
		stripping := alice.With("Connection", "Impersonate-User, Impersonate-Group")
		for _, caller := range []Caller{stripping, alice.With("Connection", "Upgrade, Impersonate-User, Impersonate-Group").With("Upgrade", "SPDY/3.1")} {
			Expect(caller.Code(ctx, direct+"/api/v1/secrets")).To(Equal(http.StatusForbidden))
		}
		Expect(stripping.Code(ctx, direct+settings)).To(Equal(http.StatusOK))
	})

	It("believes identity headers from the front-proxy's certificate alone", func(ctx SpecContext) {
		from := func(certificate tls.Certificate, user string) Caller {
			return Caller{Certificates: []tls.Certificate{certificate}}.With("X-Remote-User", user).With("X-Remote-Group", "system:authenticated")
		}
		Expect(from(frontProxy, "alice").Code(ctx, direct+settings)).To(Equal(http.StatusOK))
		Expect(from(frontProxy, "bob").Code(ctx, direct+settings)).To(Equal(http.StatusForbidden))
		Expect(from(frontProxy, "system:anonymous").Code(ctx, direct+settings)).To(Equal(http.StatusUnauthorized))
		Expect(from(another, "alice").Code(ctx, direct+settings)).To(Equal(http.StatusUnauthorized))
	})

	It("refuses the users of another workspace, and its ServiceAccount of the same name", func(ctx SpecContext) {
		own, foreign := tokenIn(ctx, alices), tokenIn(ctx, bobs)

		Eventually(ctx, own.Code).WithArguments(mounted.URL + settings).Should(Equal(http.StatusOK))
		for _, caller := range []Caller{foreign, {Token: servers.Tokens["bob"]}} {
			Expect(caller.Code(ctx, direct+settings)).To(Equal(http.StatusForbidden))
		}
	})

	It("asks for the verb use of those who may enter the workspace", func(ctx SpecContext) {
		olga := Caller{Token: servers.Tokens["olga"]}
		role := ClusterRoles.New("guest").With("rules", YAML(`[{nonResourceURLs: [/], verbs: [access]}]`))
		alices.Apply(ctx, role)
		must(alices.Kubectl().Run(ctx, "create", "clusterrolebinding", "guest", "--clusterrole=guest", "--user=olga"))
		Eventually(func() error { return errorOf(must(servers.As("olga", mounted)).Get(ctx, "/version")) }).Should(MatchError(ContainSubstring("lacks the verb use")))

		alices.Apply(ctx, role.With("rules[1]", YAML(`{apiGroups: [mounts.syncset.dev], resources: [mounts], resourceNames: [eu-1], verbs: [use]}`)))

		Eventually(ctx, olga.Code).WithArguments(mounted.URL + "/version").Should(Equal(http.StatusOK))
	})

	It("makes a prefixed user with no rights of one who is in system:masters", func(ctx SpecContext) {
		Expect(kubectl("sam").Run(ctx, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username} {.status.userInfo.groups[*]}")).To(
			Equal(prefix + "sam " + prefix + "system:masters " + prefix + "system:authenticated system:authenticated"))
		Expect(Caller{Token: servers.Tokens["sam"]}.Code(ctx, mounted.URL+settings)).To(Equal(http.StatusForbidden))
	})

	It("keeps a path inside its mount, and limits headers", func(ctx SpecContext) {
		for _, path := range []string{"/../other/version", "/api/../../version", "%2F..%2Fother/version", "/%2e%2e/version", "/api/v1/./secrets"} {
			Expect(alice.Code(ctx, direct+path)).To(Equal(http.StatusBadRequest), path)
		}
		Expect(alice.Code(ctx, direct+strings.ReplaceAll(settings, "/", "%2F"))).To(Equal(http.StatusOK))
		Expect(alice.Code(ctx, proxy+settings)).To(Equal(http.StatusNotFound))
		resp := must(alice.With("X-Padding", strings.Repeat("x", 80<<10)).Open(ctx, direct+settings))
		defer resp.Body.Close()
		Expect(resp.StatusCode).To(Equal(http.StatusRequestHeaderFieldsTooLarge))
	})

	It("is served by a replica that does not lead", func(ctx SpecContext) {
		flags, url := MountFlags()
		Expect(provider.NewController(append(flags, "--leader-elect")...).Start(ctx)).To(Succeed())

		Expect(alice.Code(ctx, strings.Replace(direct, proxy, url, 1)+settings)).To(Equal(http.StatusOK))
		Expect(alices.Object(mount)()).To(HaveValueAt("status.URL", direct))
	})

	It("answers 503 while the cluster is down, and recovers", func(ctx SpecContext) {
		cluster.Link.Cut()
		Expect(alice.Code(ctx, direct+settings)).To(Equal(http.StatusServiceUnavailable))
		Eventually(alices.Object(mount)).Should(SatisfyAll(BeUnready("Unreachable"), HaveValueAt("status.phase", "Connecting")))

		cluster.Link.Restore()
		Eventually(alices.Object(mount)).Should(SatisfyAll(BeReady(), HaveValueAt("status.phase", "Ready")))
		Eventually(ctx, alice.Code).WithArguments(mounted.URL + settings).Should(Equal(http.StatusOK))
	})

	It("keeps watches while other grants change, and ends them when its own is withdrawn", func(ctx SpecContext) {
		ended := watch(ctx)
		hub.Grant(ctx, cluster, bobs.ID, alices.Path())
		Expect(bobs.CLI().Run(ctx, "mount", hub.ID+":bare")).To(ContainSubstring("kcp:" + bobs.ID + "#bob"))
		Expect(ended).NotTo(BeClosed())

		hub.Grant(ctx, cluster, bobs.ID)

		Eventually(ended).Should(BeClosed())
		Expect(alice.Code(ctx, direct+settings)).To(Equal(http.StatusForbidden))
		Eventually(alices.Object(mount)).Should(BeUnready("NotGranted"))
	})

	It("grants a path to nobody while two workspaces claim it", func(ctx SpecContext) {
		hub.Grant(ctx, cluster, alices.Path())
		Eventually(alices.Object(mount)).Should(BeReady())
		logical := Kind{APIVersion: "core.kcp.io/v1alpha1", Kind: "LogicalCluster", ClusterScoped: true}.New("cluster")

		bobs.Set(ctx, logical, "metadata.annotations[kcp.io/path]", alices.Path())
		Expect(provider.Controller.Restart(ctx)).To(Succeed())

		Eventually(alices.Object(mount)).Should(BeUnready("NotGranted"))
		Expect(Caller{Token: servers.Tokens["bob"]}.Code(ctx, proxy+"/mounts/"+bobs.ID+"/bare/version")).To(Equal(http.StatusForbidden))
		hub.Grant(ctx, cluster, alices.ID)
		Eventually(alices.Object(mount)).Should(BeReady())
		bobs.Set(ctx, logical, "metadata.annotations[kcp.io/path]", bobs.Path())
		Expect(provider.Controller.Restart(ctx)).To(Succeed())
		hub.Grant(ctx, cluster, alices.Path())
	})

	DescribeTable("has a command that refuses", func(ctx SpecContext, command, words string) {
		Expect(errorOf(alices.CLI().Run(ctx, strings.Fields(command)...))).To(MatchError(ContainSubstring(words)))
	},
		Entry("a target with no hub", "mount eu-1", "such as root:operators:eu-1"),
		Entry("a name that no workspace can have", "mount root:a:eu.1", "pass another as --name"),
		Entry("a name that another cluster has", "mount root:a:eu-1", "there is a Mount eu-1 already"),
		Entry("a proxy with no URL", "run --export --mount-bind-address=127.0.0.1:0", "--mount-url"),
		Entry("a CA with no name", "run --export --mount-bind-address=127.0.0.1:0 --mount-url=https://a --mount-front-proxy-ca=a", "go together"),
	)

	It("ends watches and refuses requests once the Mount is deleted", func(ctx SpecContext) {
		Eventually(ctx, alice.Code).WithArguments(mounted.URL + settings).Should(Equal(http.StatusOK))
		ended := watch(ctx)

		alices.Set(ctx, mount, "metadata.finalizers", []string{"example.com/keep"})
		must(alices.Kubectl().Run(ctx, "delete", "mounts.mounts.syncset.dev", "eu-1", "--wait=false"))

		Eventually(ended).Should(BeClosed())
		Eventually(alices.Object(mount)).Should(BeUnready("Deleting"))
		Expect(alice.Code(ctx, direct+settings)).To(Equal(http.StatusNotFound))

		alices.Unset(ctx, mount, "metadata.finalizers")
		Eventually(alices.Object(mount)).Should(BeNil())
		Expect(alice.Code(ctx, direct+settings)).To(Equal(http.StatusNotFound))
		Expect(errorOf(mounted.Get(ctx, settings))).To(HaveOccurred())
	})
})

func errorOf[T any](_ T, err error) error { return err }

// runPod puts the Pod web on a stand-in for a node.
func runPod(ctx context.Context, cluster *API, port lab.Node) {
	GinkgoHelper()
	node := Kind{APIVersion: "v1", Kind: "Node", ClusterScoped: true}.New(Unique("node"))
	cluster.Apply(ctx, node, ServiceAccounts.New("default"), Kind{APIVersion: "v1", Kind: "Pod"}.New("web").
		With("spec", YAML(`{nodeName: $ns-node, containers: [{name: app, image: app}]}`)))
	cluster.Set(ctx, node, "status", port.Status())
}

func expectExec(ctx context.Context, kubectl lab.CLI) {
	GinkgoHelper()
	for _, websockets := range []string{"true", "false"} {
		exec := kubectl.WithStdin("typed\n").Command(ctx, "-n", ns, "exec", "-i", "web", "--", "echo", "hello")
		exec.Env = append(exec.Env, "KUBECTL_REMOTE_COMMAND_WEBSOCKETS="+websockets)
		output, err := exec.CombinedOutput()
		Expect(string(output)).To(Equal("echo hello\ntyped\n"), "with websockets %s", websockets)
		Expect(err).NotTo(HaveOccurred())
	}
}
