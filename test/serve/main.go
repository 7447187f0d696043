// Command serve keeps the end-to-end suite's servers running, so that focused runs need not start
// their own.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"syncset.dev/syncset/test/lab"
)

func main() {
	state := flag.String("state", filepath.Join("bin", "lab.json"), "the file that tells the suite where the servers are")
	prepare := flag.Bool("prepare", false, "only build or install the servers")
	flag.Parse()
	if err := serve(*state, *prepare); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func serve(state string, prepare bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if prepare {
		_, err := lab.FindBinaries(ctx, os.Stdout)
		return err
	}
	state, err := filepath.Abs(state)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(state), 0o750); err != nil {
		return err
	}

	l, err := lab.Start(ctx, lab.SuiteOptions(os.Stdout))
	if err != nil {
		return err
	}
	defer os.RemoveAll(l.Dir)
	defer l.Stop()
	if err := l.Save(state); err != nil {
		return err
	}
	defer os.Remove(state)

	fmt.Printf("Ready. Until you press Ctrl-C, run specs against these servers with\n\n"+
		"  SYNCSET_LAB=%s make e2e FOCUS='words of a spec'\n\n", state)
	for _, e := range l.Endpoints() {
		fmt.Printf("  %-5s %s\n", e.Name, l.Kubeconfig(e.Name))
	}
	<-ctx.Done()
	return nil
}
