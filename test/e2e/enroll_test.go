package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("syncset target", Ordered, func() {
	var (
		dir, viaLogin string
		set, settings *Object
	)
	file := func(name, content string) string {
		path := filepath.Join(dir, name)
		Expect(os.WriteFile(path, []byte(content), 0o700)).To(Succeed())
		return path
	}
	via := func(a *API) string { return "--target-kubeconfig=" + file(a.Name(), a.Kubeconfig()) }
	credentials := func(name string) *Object { return Secrets.New("target-" + name).In(systemNamespace) }
	account := func(ctx context.Context, h *Hub, name string) *Object {
		return ServiceAccounts.New(h.Get(ctx, credentials(name)).GetLabels()["syncset.dev/account"]).In("syncset-access")
	}
	stored := func(ctx context.Context, h *Hub, name string) *rest.Config {
		data := must(base64.StdEncoding.DecodeString(h.Get(ctx, credentials(name)).At("data.kubeconfig").(string)))
		return must(clientcmd.RESTConfigFromKubeConfig(data))
	}
	// use tries a token. A server remembers a good one for ten seconds.
	use := func(ctx context.Context, a *API, token string) func() error {
		endpoint := a.Endpoint
		endpoint.Token = token
		return func() error {
			_, err := endpoint.Get(ctx, "/api/v1/namespaces/default")
			return err
		}
	}
	unauthorized := MatchError(ContainSubstring("401"))
	target := func(ctx context.Context, h *Hub, args ...string) (string, error) {
		GinkgoHelper()
		out, err := h.CLI().Command(ctx, append([]string{"target"}, args...)...).CombinedOutput()
		Expect(string(out)).NotTo(SatisfyAny(ContainSubstring("eyJ"), ContainSubstring("ZXlK"), ContainSubstring(eu.Endpoint.Token)), "a token is shown")
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return string(out), nil
	}
	fails := func(ctx context.Context, words string, args ...string) {
		GinkgoHelper()
		Expect(target(ctx, hub, args...)).Error().To(MatchError(MatchRegexp(`(?s)^exit status 1: .*Error: .*` + words)))
	}
	// interrupted runs a command until it has said something.
	interrupted := func(ctx context.Context, words string, args ...string) string {
		GinkgoHelper()
		log := must(os.CreateTemp(dir, "output"))
		defer log.Close()
		said := func() string { return string(must(os.ReadFile(log.Name()))) }
		cmd := hub.CLI().Command(ctx, append([]string{"target"}, args...)...)
		cmd.Stdout, cmd.Stderr = log, log
		Expect(cmd.Start()).To(Succeed())
		Eventually(said).Should(ContainSubstring(words))
		Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
		Expect(cmd.Wait()).To(MatchError("exit status 1"))
		_, failure, _ := strings.Cut(said(), "Error: ")
		return failure
	}

	BeforeAll(func(ctx SpecContext) {
		hub, dir = StartHub(ctx), tempDir()
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
		const version = "client.authentication.k8s.io/v1"
		login := file("login", fmt.Sprintf("#!/bin/sh\necho >> '%s'\n"+`echo '{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}'`,
			filepath.Join(dir, "logins"), version, eu.Endpoint.Token))
		viaLogin = "--target-kubeconfig=" + file("admin", string(must(eu.Endpoint.Kubeconfig(func(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			cluster.CertificateAuthorityData, cluster.CertificateAuthority = nil, filepath.Base(file("ca.crt", string(cluster.CertificateAuthorityData)))
			user.Token, user.Exec = "", &clientcmdapi.ExecConfig{APIVersion: version, Command: login, InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
		}))))
	})

	It("add logs in once, and stores a token of the hub's own for the address that it is given", func(ctx SpecContext) {
		Expect(target(ctx, hub, "add", "eu", viaLogin, "--target-context=eu", "-l", "region=eu",
			"--target-server="+eu.Link.URL, "--target-certificate-authority="+file("link.crt", string(eu.Link.CA)))).To(ContainSubstring("target eu is Ready"))

		Expect(os.ReadFile(filepath.Join(dir, "logins"))).To(HaveLen(1))
		Expect(hub.Get(ctx, SyncTarget("eu"))).To(SatisfyAll(BeReady(), HaveLabel("region", "eu")))
		Expect(stored(ctx, hub, "eu")).To(SatisfyAll(HaveField("Host", eu.Link.URL), HaveField("BearerToken", HavePrefix("eyJ")), HaveField("ExecProvider", BeNil())))
		hub.Sync(ctx, set, settings)
	})

	It("add again changes only what it is told to", func(ctx SpecContext) {
		before := hub.Get(ctx, credentials("eu"))

		must(target(ctx, hub, "add", "eu", viaLogin, "-l", "stage=canary"))

		Expect(hub.Get(ctx, before)).To(BeUntouchedSince(before))
		Expect(hub.Get(ctx, SyncTarget("eu"))).To(SatisfyAll(HaveLabel("region", "eu"), HaveLabel("stage", "canary")))
	})

	It("refuses mistakes before it writes to a target", func(ctx SpecContext) {
		hub.Apply(ctx, credentials("taken"))

		fails(ctx, "no context \"asia\".* has: eu", "add", "asia", viaLogin, "--target-context=asia")
		fails(ctx, "cannot be read as a kubeconfig", "add", "us", "--target-kubeconfig="+file("broken", "users: "+eu.Endpoint.Token))
		fails(ctx, "registered as target eu already", "add", "twin", viaLogin)
		fails(ctx, "the hub itself", "add", "self", "--target-context=hub")
		fails(ctx, "did not write it", "add", "taken", via(us))
		fails(ctx, "metadata.labels", "add", "us", via(us), "-l", "region=no such")
		fails(ctx, "no ClusterRole absent", "add", "us", via(us), "--cluster-role=absent")
		fails(ctx, "https://", "add", "us", via(us), "--target-server=http://127.0.0.1")
		for _, verb := range []string{"add", "rotate", "remove"} {
			fails(ctx, "the context leads to", verb, "eu", via(us))
		}
		for _, verb := range []string{"cordon", "remove"} {
			fails(ctx, `no target "us"`, verb, "us")
		}

		Expect(us.Requests(lab.Writes)()).To(BeEmpty())
		Expect(hub.Names(SyncTargets)()).To(ConsistOf("eu"))
	})

	It("add stores an address whose certificate goes unchecked only if it is told to", func(ctx SpecContext) {
		other, team := NewHub(ctx), NewWorkspace(ctx, "team")
		unverified := "--target-kubeconfig=" + file("unverified", team.Kubeconfig(func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			cluster.CertificateAuthorityData, cluster.InsecureSkipTLSVerify = nil, true
		}))
		add := func(flags ...string) (string, error) {
			return target(ctx, other, append([]string{"add", "team", unverified, "--wait=false"}, flags...)...)
		}

		Expect(add()).Error().To(MatchError(SatisfyAll(ContainSubstring("--target-certificate-authority"), ContainSubstring("--target-insecure-skip-tls-verify"))))
		Expect(team.Requests(lab.Writes)()).To(BeEmpty())
		Expect(other.Object(credentials("team"))()).NotTo(Exist())

		Expect(add("--target-insecure-skip-tls-verify")).To(ContainSubstring("will not be verified"))
		Expect(stored(ctx, other, "team").Insecure).To(BeTrue())

		must(add("--target-certificate-authority=" + file("team.crt", string(team.Link.CA))))
		must(add())
		Expect(stored(ctx, other, "team").Insecure).To(BeFalse())
	})

	It("rotate revokes the old token only once the new one is stored, and leaves another hub's alone", func(ctx SpecContext) {
		other := NewHub(ctx)
		must(target(ctx, other, "add", "eu", viaLogin, "--wait=false"))
		old, theirs := stored(ctx, hub, "eu").BearerToken, stored(ctx, other, "eu").BearerToken
		tokens := func(h *Hub) []string {
			return strings.Fields(must(eu.Kubectl().Run(ctx, "get", "secrets", "-A", "-o=name", "-l=syncset.dev/account="+account(ctx, h, "eu").GetName())))
		}
		before, theirsBefore := tokens(hub), tokens(other)

		allow := hub.Gate.Deny(lab.Writes, lab.Resource("secrets"))
		_, err := must(lab.NewSyncSet(dir, hub.Link.Endpoint)).Run(ctx, "target", "rotate", "eu", viaLogin)
		Expect(err).To(MatchError(ContainSubstring("credentials are unchanged")))
		allow()
		Expect(tokens(hub)).To(Equal(before))

		must(target(ctx, hub, "rotate", "eu", viaLogin))
		Expect(tokens(hub)).To(SatisfyAll(HaveLen(1), Not(Equal(before))))
		Expect(tokens(other)).To(Equal(theirsBefore))
		Expect(stored(ctx, hub, "eu").Host).To(Equal(eu.Link.URL))

		must(target(ctx, other, "remove", "eu", viaLogin))
		Eventually(use(ctx, eu, old)).Should(unauthorized)
		Eventually(use(ctx, eu, theirs)).Should(unauthorized)
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
	})

	It("cordon is undone by uncordon, and so is a drain, which says what cannot leave", func(ctx SpecContext) {
		must(target(ctx, hub, "cordon", "eu"))
		Expect(hub.Get(ctx, SyncTarget("eu"))).To(SatisfyAll(HaveValueAt("spec.unschedulable", true), HaveNothingAt("spec.evictAfter")))

		Expect(interrupted(ctx, "NotMoved", "drain", "eu")).To(MatchRegexp(`(?s)uncordon eu.*objects left on eu: \d.*SyncSet app is NotMoved`))

		must(target(ctx, hub, "uncordon", "eu"))
		Expect(hub.Get(ctx, SyncTarget("eu"))).To(SatisfyAll(HaveNothingAt("spec.unschedulable"), HaveNothingAt("spec.evictAfter")))
	})

	It("add binds the chosen role in a workspace, and drain waits until the copies are there", func(ctx SpecContext) {
		team := NewWorkspace(ctx, "team")
		team.Apply(ctx, ClusterRoles.New("configs").With("rules", YAML(
			`[{apiGroups: [""], resources: [namespaces, configmaps], verbs: [get, list, watch, create, patch, delete]}]`)))
		must(target(ctx, hub, "add", "team", via(team), "--wait=false"))
		must(target(ctx, hub, "add", "team", via(team), "--cluster-role=configs"))
		must(target(ctx, hub, "add", "team", via(team)))
		Expect(team.Kubectl().Run(ctx, "get", "clusterrolebindings", "-l=syncset.dev/account", "-o=jsonpath={.items[*].roleRef.name}")).To(Equal("configs"))
		old := stored(ctx, hub, "team").BearerToken
		must(target(ctx, hub, "rotate", "team", via(team)))

		Expect(target(ctx, hub, "drain", "eu")).To(ContainSubstring("target eu is drained"))
		Expect(eu.Object(settings)()).NotTo(Exist())
		Expect(team.Object(settings)()).To(BeCopyOf(hub))
		Eventually(use(ctx, team, old)).Should(unauthorized)

		By("removing it, which leaves the copies and says what else")
		must(target(ctx, hub, "uncordon", "eu"))
		before, teamAccount := team.Get(ctx, settings), account(ctx, hub, "team")
		Expect(target(ctx, hub, "remove", "team")).To(SatisfyAll(ContainSubstring("will stay there"), ContainSubstring("its token still works")))
		Expect(team.Object(settings)()).To(BeReleased(before))
		must(target(ctx, hub, "remove", "team", via(team)))
		Expect(team.Object(teamAccount)()).NotTo(Exist())
	})

	It("remove keeps the credentials for as long as the deletion needs them", func(ctx SpecContext) {
		euAccount := account(ctx, hub, "eu")
		eu.Get(ctx, settings)
		eu.As("operator").Set(ctx, settings, "metadata.finalizers", []string{"example.com/backup"})

		Expect(interrupted(ctx, "example.com/backup", "remove", "eu", viaLogin, "--copies=delete")).To(ContainSubstring("keeps its credentials"))
		Expect(eu.Object(euAccount)()).To(Exist())
		Expect(hub.Object(credentials("eu"))()).To(Exist())

		eu.Unset(ctx, settings, "metadata.finalizers")
		must(target(ctx, hub, "remove", "eu", viaLogin))
		Expect(eu.Object(settings)()).NotTo(Exist())
		Expect(hub.Object(credentials("eu"))()).NotTo(Exist())
		Expect(eu.Kubectl().Run(ctx, "get", "serviceaccounts,secrets,clusterrolebindings", "-A", "-o=name", "-l=syncset.dev/account="+euAccount.GetName())).To(BeEmpty())
	})
})
