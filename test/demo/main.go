// Command demo ships the sample add-on and syncs the sample shop from a kcp workspace to two clusters, all on
// loopback, and checks each step that it shows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"syncset.dev/syncset/test/lab"
)

func main() {
	keep := flag.Bool("keep", false, "sync the shop, mount a cluster, and leave everything running until Ctrl-C")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nError:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	root, err := lab.Root()
	if err != nil {
		return err
	}
	// The commands that are shown name the samples as a reader would.
	if err := os.Chdir(root); err != nil {
		return err
	}
	if _, err := lab.FindSyncSet(); err != nil {
		return err
	}
	servers, err := lab.Start(ctx, lab.Options{KCP: true, Clusters: []string{"eu", "us"}, Progress: os.Stdout})
	if err != nil {
		return err
	}
	err = play(ctx, servers, keep)
	servers.Stop()
	if err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, servers.Dir)
	}
	fmt.Println("\nEverything has stopped.")
	return os.RemoveAll(servers.Dir)
}

func play(ctx context.Context, servers *lab.Lab, keep bool) error {
	fmt.Println("Creating the workspace root:hub.")
	workspace, err := lab.NewWorkspace(ctx, servers.KCP, "hub")
	if err != nil {
		return err
	}
	s, err := newStage(servers, workspace.Endpoint)
	if err != nil {
		return err
	}
	defer s.controller.Kill()
	defer s.agent.Kill()

	s.install(ctx)
	s.register(ctx)
	if !keep {
		s.ship(ctx)
	}
	s.sync(ctx)
	if !keep {
		s.showHealth(ctx)
		s.differ(ctx)
		s.drift(ctx)
		s.prune(ctx)
		s.review(ctx)
	}
	if keep && s.err == nil {
		fmt.Println("\nSetting up a provider, an operator, and a consumer who mounts eu.")
		mounts, err := servers.StartMounts(ctx, servers.Clusters["eu"])
		if err != nil {
			return err
		}
		defer mounts.Controller.Kill()
		invite(servers, s.controller)
		<-ctx.Done()
	}
	return errors.Join(s.err, s.controller.Stop(context.WithoutCancel(ctx)))
}

func invite(servers *lab.Lab, controller *lab.Controller) {
	fmt.Print("\nReady. Everything runs until you press Ctrl-C. The kubeconfigs:\n\n")
	for _, name := range []string{"hub", "eu", "us", "kcp", "operators", "alice", "mounted"} {
		fmt.Printf("  %-9s %s\n", name, servers.Kubeconfig(name))
	}
	fmt.Printf("\nIn another terminal:\n\n  export KUBECONFIG=%s PATH=\"$PATH:%s\"\n  kubectl get syncsets,synctargets,inventories\n  tail -f %s\n",
		servers.Kubeconfig("hub"), filepath.Dir(servers.Binaries.Kubectl()), controller.LogFile)
	fmt.Printf("\nAs alice, through the workspace root:consumers:alice:eu:\n\n  %s --kubeconfig %s get pods --all-namespaces\n",
		servers.Binaries.Kubectl(), servers.Kubeconfig("mounted"))
}
