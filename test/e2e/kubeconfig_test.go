package e2e

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var _ = Describe("A kubeconfig", Ordered, ContinueOnFailure, func() {
	var dir string

	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx)
		dir = tempDir()
	})

	file := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		Expect(os.WriteFile(path, data, 0o700)).To(Succeed())
		return path
	}

	It("that is missing is named, and is noticed when it comes", func(ctx SpecContext) {
		hub.Apply(ctx, SyncTarget("us"))
		Eventually(hub.Object(SyncTarget("us"))).Should(BeUnready("SecretMissing", "syncset-system/us"))

		hub.Apply(ctx, KubeconfigSecret("us", us.Kubeconfig()))
		Eventually(hub.Object(SyncTarget("us"))).Should(BeReady())
	})

	It("is read from the key that the target names", func(ctx SpecContext) {
		target := SyncTarget("ap")
		hub.Apply(ctx, Secret("ap", "value", ap.Kubeconfig()).In("syncset-system"), target)
		Eventually(hub.Object(target)).Should(HaveCondition("Ready", "False", "key", "kubeconfig"))

		hub.Set(ctx, target, "spec.kubeconfig.secretRef.key", "value")
		Eventually(hub.Object(target)).Should(BeReady())
	})

	It("that is malformed is refused without being quoted", func(ctx SpecContext) {
		target := SyncTarget("malformed")
		hub.Apply(ctx, KubeconfigSecret("malformed", "users: hunter2"), target)

		Eventually(hub.Object(target)).Should(BeUnready("InvalidKubeconfig", "syncset-system/malformed"))
		Expect(hub.Get(ctx, target).GomegaString()).NotTo(ContainSubstring("hunter2"))
		Expect(hub.Controller.Log()).NotTo(ContainSubstring("hunter2"))
	})

	DescribeTable("that would use the controller's machine is refused",
		func(ctx SpecContext, name, field string, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
			hub.Apply(ctx, KubeconfigSecret(name, eu.Kubeconfig(edit)), SyncTarget(name))

			Eventually(hub.Object(SyncTarget(name))).Should(BeUnready("InvalidKubeconfig", field))
			Expect(eu.Gate.Requests()).To(BeEmpty())
		},
		Entry("for a token file", "token", "tokenFile", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.Token, user.TokenFile = "", file("token", []byte(user.Token))
		}),
		Entry("for a CA file", "ca", "certificate-authority", func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			cluster.CertificateAuthorityData, cluster.CertificateAuthority = nil, file("ca.crt", cluster.CertificateAuthorityData)
		}),
		Entry("for a certificate file", "certificate", "client-certificate", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.ClientCertificate = file("client.crt", nil)
		}),
		Entry("for a key file", "key", "client-key", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.ClientKey = file("client.key", nil)
		}),
		Entry("for an auth provider", "provider", "auth-provider", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc"}
		}),
	)

	// plugin returns a command that runs a script and logs in to an API, and a kubeconfig that needs it.
	plugin := func(api *API, script string, env ...clientcmdapi.ExecEnvVar) (command, kubeconfig string) {
		const version = "client.authentication.k8s.io/v1"
		command = file("login-"+api.Name(), fmt.Appendf(nil,
			"#!/bin/sh\n%s\n"+`echo '{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}'`,
			script, version, api.Endpoint.Token))
		return command, api.Kubeconfig(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.Token = ""
			user.Exec = &clientcmdapi.ExecConfig{APIVersion: version, Command: command, Env: env, InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
		})
	}

	It("runs a command only if --allow-exec names it", func(ctx SpecContext) {
		ran := filepath.Join(dir, "ran")
		login, kubeconfig := plugin(eu, "touch '"+ran+"'")

		hub.Restart(ctx, "--allow-exec="+filepath.Join(dir, "another"))
		hub.Apply(ctx, KubeconfigSecret("eu", kubeconfig), SyncTarget("eu"))
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeUnready("InvalidKubeconfig", "--allow-exec="+login))
		Expect(ran).NotTo(BeAnExistingFile())

		hub.Restart(ctx, "--allow-exec="+login)
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeReady())
		Expect(ran).To(BeAnExistingFile())
	})

	It("sets only the variables that --allow-exec-env names", func(ctx SpecContext) {
		seen := filepath.Join(dir, "seen")
		login, kubeconfig := plugin(us, "echo $PYTHONPATH > '"+seen+"'", clientcmdapi.ExecEnvVar{Name: "PYTHONPATH", Value: "plugins"})
		target, allow := SyncTarget("us"), []string{"--allow-exec=" + login, "--allow-exec-env=REGION"}

		hub.Restart(ctx, allow...)
		hub.Apply(ctx, KubeconfigSecret("us", kubeconfig), target)
		Eventually(hub.Object(target)).Should(BeUnready("InvalidKubeconfig", "--allow-exec-env=PYTHONPATH"))
		Expect(runDiff(ctx, hub.CLI(), []*Object{target}, allow...)).To(exitWith(2, "--allow-exec-env=PYTHONPATH"))
		Expect(seen).NotTo(BeAnExistingFile())

		Expect(runDiff(ctx, hub.CLI(), []*Object{target}, append(allow, "--allow-exec-env=PYTHONPATH")...)).To(exitWith(0))
		hub.Restart(ctx, "--allow-exec-env=PYTHONPATH")
		Eventually(hub.Object(target)).Should(BeReady())
		Expect(os.ReadFile(seen)).To(BeEquivalentTo("plugins\n"))
	})
})
