package main

import (
	"context"
	"strings"
)

const ready = `.status.conditions[?(@.type=="Ready")].status`

func (s *stage) install(ctx context.Context) {
	s.scene("Install SyncSet in the workspace, which becomes the hub")
	s.do("hub", "syncset install", func() (string, error) { return s.syncset.Run(ctx, "install") })
	s.do("hub", "syncset run "+strings.Join(s.controller.Args, " ")+" &", func() (string, error) { return "", s.controller.Start(ctx) })
}

func (s *stage) register(ctx context.Context) {
	s.scene("Register two clusters: the hub calls eu, and an agent on us calls the hub")
	for _, args := range []string{
		"target add eu --label region=eu --target-kubeconfig " + s.servers.Kubeconfig("eu"),
		"target add us --label region=us --agent --join-file " + s.agent.JoinFile,
	} {
		s.do("hub", "syncset "+args, func() (string, error) { return s.syncset.Run(ctx, strings.Fields(args)...) })
	}
	s.do("us", "syncset agent --join-file "+s.agent.JoinFile+" &", func() (string, error) { return "", s.agent.Start() })
	s.await(ctx, "both to answer", "hub", "get synctargets -o jsonpath={.items[*]"+ready+"}", "True True")
	s.show(ctx, "hub", "get synctargets")
}

func (s *stage) sync(ctx context.Context) {
	s.scene("Declare what to sync, and deploy the shop to the hub")
	s.show(ctx, "hub", "apply -f samples/shop/syncset.yaml")
	s.await(ctx, "the workspace to import Deployments and Services", "hub", "get deployments,services -o name", "")
	s.show(ctx, "hub", "apply --server-side -f samples/shop/app.yaml")
	s.await(ctx, "two Pods on each cluster", "hub", "-n shop get deployment web -o jsonpath={.status.readyReplicas}", "4")
	s.await(ctx, "every copy to be healthy", "hub", "get syncsets shop -o jsonpath={"+ready+"}", "True")
}

func (s *stage) showHealth(ctx context.Context) {
	s.scene("See its health on the hub, where the replicas of both clusters add up")
	s.show(ctx, "hub", "-n shop rollout status deployment/web --timeout=3m")
	s.show(ctx, "hub", "-n shop get deployments")
	s.await(ctx, "the inventories", "hub", "get inventories -o jsonpath={.items[*]"+ready+"}", "True True")
	s.show(ctx, "hub", "get inventories")
	s.show(ctx, "hub", "get syncsets")
}

func (s *stage) differ(ctx context.Context) {
	const (
		settings = "-n shop get configmap settings -o jsonpath={.data}"
		views    = "get syncviews -l source.syncset.dev/kind=Deployment -o"
	)
	s.scene("See what each cluster got: a patch gives eu its currency, and an expression gives each its URL")
	for _, c := range []struct{ name, want string }{
		{"eu", `{"currency":"EUR","url":"https://eu.example.com"}`},
		{"us", `{"currency":"USD","url":"https://us.example.com"}`},
	} {
		s.await(ctx, "the settings on "+c.name, c.name, settings, c.want)
		s.show(ctx, c.name, settings)
	}

	s.scene("Give us a third replica with an annotation, and see each cluster's own status on the hub")
	s.show(ctx, "hub", "-n shop annotate deployment web", `patch.syncset.dev/us=[{"op":"replace","path":"/spec/replicas","value":3}]`)
	s.await(ctx, "two Pods on eu and three on us", "hub", views+" jsonpath={.items[0].status.targets[*].status.readyReplicas}", "2 3")
	s.show(ctx, "eu", "-n shop get pods")
	s.show(ctx, "us", "-n shop get pods")
	s.show(ctx, "hub", views, "custom-columns=TARGETS:.status.targets[*].name,READY:.status.targets[*].status.readyReplicas")
}

func (s *stage) drift(ctx context.Context) {
	const events = "-n shop get events --field-selector reason=DriftRepaired"
	s.scene("Change a copy behind the hub's back, and see it repaired")
	s.show(ctx, "eu", "-n shop scale deployment/web --replicas=5")
	s.await(ctx, "the repair", "eu", "-n shop get deployment web -o jsonpath={.spec.replicas}/{.status.replicas}", "2/2")
	s.show(ctx, "eu", "-n shop get deployments")
	s.await(ctx, "its event", "hub", events+" -o jsonpath={.items[0].involvedObject.name}", "web")
	s.show(ctx, "hub", events)
}

func (s *stage) prune(ctx context.Context) {
	s.scene("Delete an object on the hub, and see its copies pruned")
	s.show(ctx, "us", "-n shop get configmap banner")
	s.show(ctx, "hub", "-n shop delete configmap banner")
	for _, name := range []string{"eu", "us"} {
		s.await(ctx, "the copy on "+name+" to go", name, "-n shop get configmap banner --ignore-not-found -o name", "")
	}
	s.show(ctx, "us", "-n shop get configmaps")
}
