package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/cert"

	"syncset.dev/syncset/internal/cli/enroll"
)

func newTargetAdd(c connection) *cobra.Command {
	var (
		access = targetAccess{hub: c}
		o      enroll.AddOptions
		caFile string
		wait   bool
		agent  bool
		join   enroll.JoinOptions
	)
	cmd := &cobra.Command{
		Use:   "add NAME --target-context CONTEXT",
		Short: "Register a cluster or a workspace",
		Long: "Use your own credentials once to create a ServiceAccount on the target, store its token on the hub,\n" +
			"and wait until the controller connects. Run it again to change or mend the registration.",
		Example: `  syncset target add eu-1 --target-context eu-1 --label region=eu
  syncset target add eu-2 --target-kubeconfig eu-2.kubeconfig --cluster-role shop-deployer
  syncset target add dev --target-context kind-dev --target-server https://dev-control-plane:6443`,
	}
	access.addFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if agent == access.given() || agent != (join.File != "") {
			return usagef("say how you reach the target, with --target-context or --target-kubeconfig, or pass --agent and --join-file")
		}
		return nil
	}
	flags := cmd.Flags()
	flags.BoolVar(&agent, "agent", false, "Have an agent on the cluster dial the hub")
	flags.StringVar(&join.File, "join-file", "", "Write the agent's join file here")
	flags.DurationVar(&join.TTL, "join-ttl", time.Hour, "How long the join token can be used")
	flags.StringToStringVarP(&o.Labels, "label", "l", nil, "Labels for placements to select, as key=value")
	flags.StringSliceVar(&o.ClusterRoles, "cluster-role", nil, "The target's ClusterRoles to bind; by default those of the last run, or else "+enroll.DefaultRole)
	flags.StringVar(&o.Route.Server, "target-server", "", "The URL at which the controller reaches the target, if not the context's")
	flags.StringVar(&o.Route.TLSServerName, "target-tls-server-name", "", "The name in that server's certificate, if not the URL's")
	flags.StringVar(&caFile, "target-certificate-authority", "", "A file with the CA of that certificate, if not the context's")
	flags.BoolVar(&o.Route.Insecure, "target-insecure-skip-tls-verify", false, "Let the controller send its token and Secrets without checking that certificate")
	cmd.MarkFlagsMutuallyExclusive("target-certificate-authority", "target-insecure-skip-tls-verify")
	flags.BoolVar(&wait, "wait", true, "Wait until the target is Ready")
	return onTarget(c, cmd, 2*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) (err error) {
		if agent {
			return hub.AddAgent(ctx, name, o, join)
		}
		if o.Route.CA, err = readCA(caFile); err != nil {
			return usagef("--target-certificate-authority: %w", err)
		}
		cluster, err := access.connect(ctx)
		if err != nil {
			return err
		}
		if err := hub.Add(ctx, name, cluster, o); err != nil || !wait {
			return err
		}
		return hub.AwaitReady(ctx, name)
	})
}

// readCA leaves out whatever else a file has, such as a private key.
func readCA(file string) ([]byte, error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	certificates, err := cert.ParseCertsPEM(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; pass a PEM file", file, err)
	}
	return cert.EncodeCertificates(certificates...)
}

func newTargetRotate(c connection) *cobra.Command {
	access := targetAccess{hub: c}
	cmd := &cobra.Command{
		Use:     "rotate NAME --target-context CONTEXT",
		Short:   "Replace a target's token",
		Long:    "Have the target issue a new token, check it, store it on the hub, and only then revoke the old one.",
		Example: "  syncset target rotate eu-1 --target-context eu-1",
	}
	access.addRequiredFlags(cmd)
	return onTarget(c, cmd, 2*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) error {
		cluster, err := access.connect(ctx)
		if err != nil {
			return err
		}
		return hub.Rotate(ctx, name, cluster)
	})
}
