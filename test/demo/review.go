package main

import (
	"context"
	"fmt"
	"strings"

	"syncset.dev/syncset/test/lab"
)

func (s *stage) review(ctx context.Context) {
	if s.err != nil {
		return
	}
	var remote *lab.GitRemote
	if remote, s.err = lab.NewGitRemote(ctx, s.servers.Dir); s.err != nil {
		return
	}
	defer remote.Close()
	var reviewer lab.Reviewer
	reviewer, s.err = remote.NewReviewer(ctx)
	git := func(args string) {
		s.do("repo", "git "+args, func() (string, error) { return reviewer.Git(ctx, strings.Fields(args)...) })
	}
	const (
		changes = "get inventories eu -o jsonpath={.status.git.proposals[*].changes}"
		image   = "-n shop get deployment web -o jsonpath={.spec.template.spec.containers[0].image}"
	)

	s.scene("Have eu apply only what is merged in git, starting with what it runs now")
	s.show(ctx, "hub", "patch synctarget eu --type=merge -p", fmt.Sprintf(`{"spec":{"git":{"url":%q,"mode":"Review","interval":"1s"}}}`, remote.File.URL))
	s.await(ctx, "the first proposal", "hub", changes, "3")
	git("pull origin main")
	git("fetch")
	git("merge origin/syncset/eu")
	git("push origin main")
	s.await(ctx, "the merge to be read", "hub", changes, "")

	s.scene("Change the image on the hub: us gets it at once, and eu gets a proposal")
	s.show(ctx, "hub", "-n shop patch deployment web --type=json -p", `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"nginx:1.28"}]`)
	s.await(ctx, "the new image on us", "us", image, "nginx:1.28")
	s.await(ctx, "the proposal", "hub", changes, "1")
	s.await(ctx, "eu to hold the old image", "eu", image, "nginx:1.27")
	s.show(ctx, "eu", image)
	git("fetch")
	git("show origin/syncset/eu")

	s.scene("Merge it with plain git, and see it land")
	git("merge origin/syncset/eu")
	git("push origin main")
	s.await(ctx, "the new image on eu", "eu", image, "nginx:1.28")
	s.show(ctx, "eu", image)
	s.show(ctx, "hub", "-n shop rollout status deployment/web --timeout=3m")
}
