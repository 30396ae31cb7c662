# `make help` lists the targets.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

DEMO := healthy etcd-slow-disk port-blocked iam-disabled sshd-down
# A lab takes a core, and up to 100 inotify instances.
PROCS ?= $(shell { nproc; echo 8; awk '{ print int($$1 / 100) }' /proc/sys/fs/inotify/max_user_instances; } 2>/dev/null | sort -n | sed 's/^0$$/1/; q')
GINKGO := go tool ginkgo --timeout 2h --silence-skips --procs $(PROCS)

.PHONY: help demo test unit e2e e2e-vm setup build lint docs bench captures
.NOTPARALLEL:
test e2e bench: PACKAGES := tests
e2e-vm: PACKAGES := vm

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' Makefile

demo: setup ## set up, then break five clusters and diagnose them
	bin/falter run $(DEMO)

test: setup unit ## set up, then run the unit tests and a live scenario for each symptom
	scripts/with-docker $(GINKGO) --label-filter '!extended' ./e2e

unit: ## the tests that need no lab
	go test $$(go list ./... | grep -v /e2e$$)

e2e: setup ## the whole catalogue
	scripts/with-docker $(GINKGO) ./e2e

e2e-vm: setup ## three scenarios on each backend, kind included, in a QEMU guest with cgroup v2
	@scripts/e2e-vm

captures: setup ## take the unit tests' evidence from live labs again; SCENARIOS= narrows it
	scripts/capture $(SCENARIOS)

setup: ## install the system packages, build falter and the node image
	@scripts/install-packages $(PACKAGES)
	@$(MAKE) --no-print-directory build
	@scripts/build-image

build: ## write bin/falter
	go build -ldflags '-s -w' -o bin/falter ./cmd/falter

lint: ## go vet, golangci-lint, and the builds for macOS and Windows
	go vet -tags bench ./...
	golangci-lint run
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/falter
	GOOS=windows go build -o /dev/null ./cmd/falter

docs: ## write the generated pages and the scenario schema again
	go generate ./...

bench: setup ## measure against plain kubeadm and ripgrep
	@go test -p 1 -tags bench -run '^$$' -bench . -benchtime 1x -timeout 2h -v ./detectors/collect/logs ./e2e | grep -v -e '^Bench' -e '^[a-z]*: ' -e '^$$' -e ^PASS -e ^ok
