// Command database runs the sample's operator on the cluster that --kubeconfig or KUBECONFIG names.
package main

import (
	"flag"
	"os"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"syncset.dev/syncset/samples/database/operator"
)

func main() {
	flag.Parse()
	log.SetLogger(klog.Background())
	kind := schema.GroupVersionKind{Group: "db.example.com", Version: "v1", Kind: "Database"}
	if err := operator.Run(signals.SetupSignalHandler(), config.GetConfigOrDie(), kind); err != nil {
		log.Log.Error(err, "Cannot run the operator")
		os.Exit(1)
	}
}
