package e2e

import (
	"context"
	"regexp"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// controllerUser is the one of [lab.Users] that a provider's controller runs as.
const controllerUser = "syncset"

// Provider is a workspace that exports SyncSet's kinds. The group operators may bind hubs to it, and
// the group consumers Mounts.
type Provider struct {
	*API
	// Controller has only the rights that install and bind grant. It passes no Link or Gate of kcp's workspaces.
	Controller *lab.Controller
}

// NewProvider returns a provider whose controller has yet to start.
func NewProvider(ctx context.Context) *Provider {
	GinkgoHelper()
	p := &Provider{API: NewWorkspace(ctx, "provider")}
	must(p.CLI().Run(ctx, "install", "--export", "--controller-user="+controllerUser, "--operators=operators", "--consumers=consumers"))
	p.Controller = p.NewController()
	return p
}

// NewController returns one more `run --export`, not yet started.
func (p *Provider) NewController(args ...string) *lab.Controller {
	GinkgoHelper()
	return newController(must(servers.As(controllerUser, p.Endpoint)), append([]string{"--export"}, args...)...)
}

// Start runs the controller with further flags, which last, and waits until it is ready.
func (p *Provider) Start(ctx context.Context, args ...string) {
	GinkgoHelper()
	p.Controller.Args = append(p.Controller.Args, args...)
	Expect(p.Controller.Start(ctx)).To(Succeed())
}

// BindHub makes a workspace a hub, and registers its targets. Its Controller is the provider's.
func (p *Provider) BindHub(ctx context.Context, workspace *Tenant, targets ...*API) *Hub {
	GinkgoHelper()
	must(workspace.CLI().Run(ctx, "bind", p.Path()))
	h := &Hub{API: workspace.API, ID: workspace.ID, Controller: p.Controller}
	hubs = append(hubs, h)
	h.Apply(ctx, Namespaces.New(ns))
	h.Register(ctx, targets...)
	return h
}

// BindMounts makes a workspace a consumer.
func (p *Provider) BindMounts(ctx context.Context, workspace *Tenant) {
	GinkgoHelper()
	must(workspace.CLI().Run(ctx, "bind", p.Path(), "--mounts"))
}

var goroutines = regexp.MustCompile(`(?m)^go_goroutines (\d+)$`)

// Goroutines returns how many a controller has.
func Goroutines(ctx context.Context, c *lab.Controller) int {
	GinkgoHelper()
	return must(strconv.Atoi(goroutines.FindStringSubmatch(must(c.Metrics(ctx)))[1]))
}

// GiveTo makes one of [lab.Users] an administrator of the workspace, and returns it as that user sees it.
func (t *Tenant) GiveTo(ctx context.Context, user string) *Tenant {
	GinkgoHelper()
	must(t.Kubectl().Run(ctx, "create", "clusterrolebinding", user, "--clusterrole=cluster-admin", "--user="+user))
	theirs := *t
	theirs.API = NewAPI(must(servers.As(user, t.Endpoint)))
	Eventually(ctx, theirs.Endpoint.Get).WithArguments("/api/v1/namespaces").ShouldNot(BeEmpty())
	return &theirs
}
