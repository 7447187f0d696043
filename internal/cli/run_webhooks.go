package cli

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"syncset.dev/syncset/internal/gitops/review"
)

// Anyone may call the address, so callers are bounded in number and time. Forges give up after ten seconds.
const (
	maxWebhookCalls = 16
	webhookTimeout  = 10 * time.Second
)

func (o *runOptions) addWebhooks(mgr manager.Manager) error {
	if o.webhookAddress == "0" {
		return nil
	}
	listener, err := net.Listen("tcp", o.webhookAddress)
	if err != nil {
		return fmt.Errorf("--webhook-bind-address: %w", err)
	}
	o.Webhooks = &review.Webhooks{}
	server := &http.Server{Handler: o.Webhooks, ReadTimeout: webhookTimeout, WriteTimeout: webhookTimeout, MaxHeaderBytes: 64 << 10}
	server.SetKeepAlivesEnabled(false)
	return mgr.Add(&manager.Server{Name: "webhooks", Server: server, Listener: netutil.LimitListener(listener, maxWebhookCalls), ShutdownTimeout: new(webhookTimeout)})
}
