// Command syncset keeps objects on a hub in sync with many clusters.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"syncset.dev/syncset/internal/cli"
)

func main() {
	os.Exit(cli.Main(signals.SetupSignalHandler()))
}
