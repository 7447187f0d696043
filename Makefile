# FOCUS is a regular expression that chooses end-to-end specs by their words.
FOCUS ?=
PROCS ?= 6
export FOCUS
# Property tests are seeded. Set RAPID_SEED=0 for a new seed each time.
RAPID_SEED ?= 1
export RAPID_SEED

# What dist builds. A release is static and has no local paths, so it shares nothing in Go's cache with build.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
DIST_DIR ?= dist
DIST_CGO ?= 0
DIST_FLAGS ?= -trimpath
# The soak's seeds, with commas between them, and the number of faults for each.
SEEDS ?= 1
FAULTS ?= 40
# With Go's plugin package in it, the linker could drop no unused method, and the binary would be 70% larger.
TAGS := kustomize_disable_go_plugin_support
BENCH := go test ./test/bench -run '^$$' -benchtime 1x -timeout 0 -bench

CONTROLLER_GEN := go tool -modfile=hack/tools/go.mod controller-gen

.PHONY: build dist generate check-generated lint test unit integration e2e test-agents test-forge test-ui test-sharded chaos bench bench-large bench-fleet servers serve demo dev help

build: ## Build bin/syncset and bin/syncset-agent
	@test -e bin/syncset || echo 'Building bin/syncset. A first build takes about 4 minutes on two cores.'
	go build -tags $(TAGS) -o bin/ ./cmd/...

dist: ## Write an archive for each of PLATFORMS, and their checksums, to dist/
	@CGO_ENABLED='$(DIST_CGO)' BUILD_FLAGS='-tags=$(TAGS) $(DIST_FLAGS)' hack/dist.sh '$(DIST_DIR)' '$(VERSION)' $(PLATFORMS)

generate: ## Write the deep copies, the CRDs, the RBAC role, and the references of the API and the commands
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) rbac:roleName=syncset paths=./controllers/... output:rbac:dir=config/rbac
	go run ./hack/apidocs > docs/reference/api.md
	go run -tags $(TAGS) ./hack/clidocs > docs/reference/commands.md

check-generated: ## Fail if generate changes a file
	@hack/unchanged-by.sh '$(MAKE) --no-print-directory generate' api config docs

lint: ## Run go vet and golangci-lint
	go vet ./...
	hack/golangci-lint.sh run ./...

test: unit integration e2e ## Run all tests

unit: ## Run the tests that need no server and no binary
	go test -count=1 -vet=off $$(go list ./... | grep -v '/test/') ./test/docs

integration: build servers ## Test imported kinds and the vault against real servers
	go test -count=1 -vet=off ./test/kinds ./test/vault

# The servers spend a quarter of their time on garbage unless they may use more memory.
integration e2e test-agents test-forge test-ui: export GOGC ?= 300

e2e: build servers ## Run the end-to-end suite, or with FOCUS='words' a part of it
	go tool ginkgo --procs=$(PROCS) --randomize-all --fail-on-pending --fail-on-empty $${FOCUS:+--focus="$$FOCUS"} ./test/e2e

test-forge: build servers ## Test pull requests against a real Gitea, from conda-forge or GITEA_BIN
	go test -count=1 -vet=off -tags gitea ./internal/gitops/forge
	go tool ginkgo --tags=gitea --label-filter=gitea --fail-on-pending --fail-on-empty ./test/e2e

test-ui: build servers ## Drive the page of `syncset ui` in headless Chromium
	go tool ginkgo --tags=ui --label-filter=ui --fail-on-pending --fail-on-empty ./test/e2e

# The specs of the main job, with no address for any cluster on the hub.
test-agents: build servers ## Run the main specs again, through agents
	VIA_AGENTS=1 go tool ginkgo --procs=$(PROCS) --randomize-all --fail-on-pending --fail-on-empty \
		--focus-file='/(drift|prune|related|related_returns|related_status|status|health|git_review)_test.go' ./test/e2e

test-sharded: build servers ## Check many hubs on two kcp shards behind kcp-front-proxy
	go tool ginkgo --tags=sharded --fail-on-empty -v ./test/sharded

chaos: servers ## Soak two replicas in random faults, under the race detector
	go build -race -tags $(TAGS) -o bin/syncset-race ./cmd/syncset
	SYNCSET_BIN=$(CURDIR)/bin/syncset-race go test -tags chaos -count=1 -timeout 0 -v ./test/chaos -seeds $(SEEDS) -faults $(FAULTS)

bench: build servers ## Measure 2,000 objects and a tenant, in under ten minutes
	$(BENCH) '^Benchmark(Sync|BusyTenant)$$'

bench-large: build servers ## Measure 20,000 objects; 100 targets, tenants and hubs; costly and many SyncSets; large objects; and a mount
	$(BENCH) '^Benchmark(LargeSync|ManyTargets|StatusWrites|Tenants|CostlySyncSet|SharedDependency|UnselectedSecrets|ManySyncSets|ThousandSyncSets|IdleHubs|Mount)$$'

bench-fleet: build servers ## Measure 1,000 simulated targets, and agents
	$(BENCH) '^Benchmark(SimulatedTargets|Fleet|Agent|SlowWatch|IdleAgents)$$'

servers: ## Build or install kcp and Kubernetes, once
	@go run ./test/serve -prepare

serve: ## Keep the suite's servers running, for SYNCSET_LAB
	@go build -o bin/serve ./test/serve
	@bin/serve

demo: build ## Sync the sample shop to two local clusters, step by step
	@go build -o bin/demo ./test/demo
	@bin/demo

dev: build ## Leave the demo's hub, clusters and controller running
	@go build -o bin/demo ./test/demo
	@bin/demo -keep

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' Makefile
