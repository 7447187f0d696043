package main

import (
	"context"
	"os"
	"strings"
)

func (s *stage) ship(ctx context.Context) {
	const (
		sample  = "samples/greeter/greeter.yaml"
		upgrade = "apply greeter -f - -m upgrade"
		image   = "-n greeter get deployment greeter -o jsonpath={.spec.template.spec.containers[0].image}"
		crd     = "get crd greetings.greeter.example.com --ignore-not-found -o name"
	)
	syncset := func(args string) {
		s.do("hub", "syncset "+args, func() (string, error) { return s.syncset.Run(ctx, strings.Fields(args)...) })
	}

	s.scene("Ship an add-on as a Bundle: it runs on both clusters, and the hub has it only as data")
	syncset("apply greeter -f " + sample + " -n greeter --to all")
	s.show(ctx, "eu", "-n greeter get jobs,deployments,greetings")
	s.await(ctx, "proof that the hub lacks its CRD", "hub", crd, "")
	s.show(ctx, "hub", "get bundles")

	s.scene("Upgrade it, and roll it back")
	s.do("hub", "sed s/1.27/1.28/ "+sample+" | syncset "+upgrade, func() (string, error) {
		manifests, err := os.ReadFile(sample)
		if err != nil {
			return "", err
		}
		return s.syncset.WithStdin(strings.ReplaceAll(string(manifests), "1.27", "1.28")).Run(ctx, strings.Fields(upgrade)...)
	})
	s.await(ctx, "the new image on us", "us", image, "nginx:1.28")
	syncset("rollback greeter")
	s.await(ctx, "the old image on us", "us", image, "nginx:1.27")
	syncset("history greeter")

	s.scene("Remove it; only its CRD stays on the clusters")
	s.show(ctx, "hub", "delete syncset/greeter bundle/greeter --timeout=3m")
	for _, name := range []string{"eu", "us"} {
		s.await(ctx, "its namespace to leave "+name, name, "get namespace greeter --ignore-not-found -o name", "")
	}
}
