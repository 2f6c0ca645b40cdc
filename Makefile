export CGO_ENABLED := 0

TOOLS_GO := go -C e2e/tools
# Without this kube-apiserver reports v0.0.0, which charts and controllers reject.
TOOLS_LDFLAGS := -s -w -X k8s.io/component-base/version.gitVersion=v1.37.2
TOOLS := $(addprefix .sandbox/bin/,etcd kube-apiserver kube-controller-manager source-controller kustomize-controller helm-controller helm)
# The CRD that is installed last is the target for all of them.
CRDS := .sandbox/crds/kustomize.toolkit.fluxcd.io_kustomizations.yaml

# It keeps its name, from which the API server derives the field manager.
FLUX22 := .sandbox/bin/flux22/helm-controller
FLUX22_GO := go -C e2e/tools/flux22

.sandbox/bin/etcd: PACKAGE := go.etcd.io/etcd/server/v3
.sandbox/bin/kube-apiserver: PACKAGE := k8s.io/kubernetes/cmd/kube-apiserver
.sandbox/bin/kube-controller-manager: PACKAGE := k8s.io/kubernetes/cmd/kube-controller-manager
.sandbox/bin/source-controller: PACKAGE := github.com/fluxcd/source-controller
.sandbox/bin/kustomize-controller: PACKAGE := github.com/fluxcd/kustomize-controller
.sandbox/bin/helm-controller: PACKAGE := github.com/fluxcd/helm-controller
.sandbox/bin/helm: PACKAGE := helm.sh/helm/v4/cmd/helm

PROGRAMS := bin/sandbox bin/bench bin/screenshots

.DEFAULT_GOAL := build
.PHONY: help build test coverage vet lint fmt e2e e2e-short conformance soak race docs bench screenshots extras package release \
	sandbox sandbox-tools demo-recording fixtures golden $(PROGRAMS)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/hrtop
	go build -o bin/hrtop .

test: ## Run the unit and property tests
	go test ./...

coverage: ## Print each package's statement coverage
	go test -cover ./...

vet: ## Run go vet on both modules
	go vet ./...
	go -C e2e vet ./...

lint: ## Run golangci-lint on both modules
	golangci-lint run ./...
	cd e2e && golangci-lint run ./...

fmt: ## Format the code, and wrap lines at 120 columns
	golangci-lint fmt ./...
	cd e2e && golangci-lint fmt ./...

# The tests mostly wait, so more of them run in parallel than there are cores.
# GOGC applies to the cluster's servers, which trade memory for CPU. hrtop does not inherit it.
E2E_TEST := GOGC=400 go -C e2e test -count=1

# Example: make e2e E2E_FLAGS='-v -run TestIncidents_AreDiagnosedAndFixed/locked'
e2e: sandbox-tools $(FLUX22) ## Test the binary against real controllers (E2E_FLAGS)
	$(E2E_TEST) -parallel=12 -timeout=50m ./... $(E2E_FLAGS)

e2e-short: ## Run e2e without the long tests
	$(MAKE) e2e FLUX22= E2E_FLAGS='-short $(E2E_FLAGS)'

# Example: make conformance CONFORMANCE_FLAGS='-seed-list 17,204'
CONFORMANCE_FLAGS := -seeds 1000
conformance: sandbox-tools $(FLUX22) ## Compare 1,000 generated plans with the controller (CONFORMANCE_FLAGS)
	$(E2E_TEST) -v -parallel=24 -timeout=2h -run TestPlans_ConformToController . $(CONFORMANCE_FLAGS)

PROPERTY_PACKAGES = $(sort $(dir $(addprefix ./,$(shell git grep -l hrtop/model/proptest '*_test.go'))))
# The default differs each day, and make prints it with the commands.
FIRST_SEED := $(shell date -u +%y%j)000
soak: sandbox-tools $(FLUX22) ## Run e2e, then every generated test at length on new seeds (FIRST_SEED)
	$(MAKE) e2e
	go test -count=1 $(PROPERTY_PACKAGES) -rapid.seed=0 -rapid.checks=2000
	$(E2E_TEST) -parallel=32 -timeout=1h -run TestRandomSequences . -sequences 1000 -first-seed $(FIRST_SEED)
	$(E2E_TEST) -parallel=12 -timeout=2h -run TestPreview_MatchesStoredManifest . -previews 300 -first-seed $(FIRST_SEED)
	$(MAKE) conformance CONFORMANCE_FLAGS='-seeds 1000 -first-seed $(FIRST_SEED)'

race: ## Run both suites with the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race ./...
	HRTOP_RACE=1 $(MAKE) e2e

docs: ## Regenerate docs/keys.md
	go test ./keys -update

# Example: make bench BENCH_FLAGS='-skip helm,10000'
bench: build bin/bench sandbox-tools ## Measure against flux, helm and k9s, for over 30 minutes (BENCH_FLAGS)
	bin/bench $(BENCH_FLAGS)
	go test -run '^$$' -bench . ./...

# Example: make screenshots SCREENSHOT_FLAGS='-fonts DIR'
screenshots: build bin/sandbox bin/screenshots sandbox-tools ## Regenerate screenshots/, with the DejaVu fonts
	bin/sandbox -shift -- bin/screenshots $(SCREENSHOT_FLAGS)

extras: build
	mkdir -p bin/extras
	for shell in bash zsh fish powershell; do bin/hrtop completion $$shell >bin/extras/hrtop.$$shell || exit 1; done
	bin/hrtop man >bin/extras/hrtop.1
	gzip -9nf bin/extras/hrtop.1

# On a tag, pass RELEASE_FLAGS= to stamp its version.
RELEASE_FLAGS := --snapshot
release: ## Build every artifact into dist/, without publishing (HRTOP_REPOSITORY_URL)
	@test -n "$$HRTOP_REPOSITORY_URL" || { echo "Set HRTOP_REPOSITORY_URL to the repository's address."; exit 1; }
	goreleaser release --clean $(RELEASE_FLAGS)

package: extras ## Validate the release config, and build this platform's archive, deb and rpm
	goreleaser check
	sed "s/targets: \[.*/targets: [$$(go env GOOS)_$$(go env GOARCH)]/" .goreleaser.yaml >bin/goreleaser.yaml
	HRTOP_REPOSITORY_URL=$$HRTOP_REPOSITORY_URL goreleaser release --clean --snapshot --skip=before --config bin/goreleaser.yaml

sandbox: build bin/sandbox sandbox-tools ## Open hrtop on a local cluster with incidents (SANDBOX_FLAGS=-all for every one)
	bin/sandbox $(SANDBOX_FLAGS) -- bin/hrtop

demo-recording: bin/sandbox sandbox-tools ## Record the data of --demo
	bin/sandbox -shift -staging -record kube/snapshot/demo-staging.json
	bin/sandbox -shift -record kube/snapshot/demo.json

# Example: make fixtures INCIDENTS=locked,rolled-back
fixtures: bin/sandbox sandbox-tools ## Record testdata/incidents (INCIDENTS)
	bin/sandbox -fixtures testdata/incidents -only '$(INCIDENTS)'

golden: ## Rewrite the expected findings and plans of the fixtures
	go test ./ui/report -run TestIncidents -update

$(PROGRAMS):
	go -C e2e build -o ../$@ ./cmd/$(@F)

# These have no prerequisites, so that a checkout never costs a rebuild.
# After changing e2e/tools/go.mod, delete .sandbox.
sandbox-tools: $(TOOLS) $(CRDS)

$(TOOLS):
	@echo "Building $(@F), once. With a cold Go cache all seven programs take about 25 minutes on two cores."
	@$(TOOLS_GO) build -v -gcflags=all=-dwarf=false -ldflags '$(TOOLS_LDFLAGS)' -o $(CURDIR)/$@ $(PACKAGE) 2>&1 | \
		awk '/[ :]/ { print; fflush(); next } ++n % 100 == 0 { print "  " n " packages compiled"; fflush() }'
	@test -x $@

$(CRDS):
	mkdir -p $(@D)
	for module in helm-controller source-controller kustomize-controller; do \
		$(TOOLS_GO) mod download github.com/fluxcd/$$module && \
		dir=$$($(TOOLS_GO) list -m -f '{{.Dir}}' github.com/fluxcd/$$module) && \
		install -m 644 "$$dir"/config/crd/bases/*.yaml $(@D) || exit 1; \
	done

# The helm-controller of Flux 2.2 and its CRD. Only the tests need them.
$(FLUX22):
	@echo "Building Flux 2.2's helm-controller, once. With a cold Go cache it takes about 3 minutes."
	$(FLUX22_GO) mod download github.com/fluxcd/helm-controller
	mkdir -p $(@D)
	install -m 644 "$$($(FLUX22_GO) list -m -f '{{.Dir}}' github.com/fluxcd/helm-controller)"/config/crd/bases/*.yaml $(@D)
	$(FLUX22_GO) build -gcflags=all=-dwarf=false -ldflags '-s -w' -o $(CURDIR)/$@ github.com/fluxcd/helm-controller
